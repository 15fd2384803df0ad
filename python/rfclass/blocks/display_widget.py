"""A waterfall with labelled boxes, over a list of recent events."""

from typing import TYPE_CHECKING

from PyQt5 import QtCore, QtWidgets  # before pyqtgraph, which then uses GNU Radio's Qt

from ..outputs import text as event_text
from ..outputs.captions import Area, Layout, Palette
from ..pipeline.events import Event
from ..text import printable

if TYPE_CHECKING:
    from .display_block import LabelDisplay

import pyqtgraph as pg

REFRESH_MS = 100
LISTED, MOST_BOXES, MOST_CAPTIONS = 100, 200, 60
LEVELS_DB = (-3, 35)


class DisplayWidget(QtWidgets.QSplitter):
    def __init__(self, block: "LabelDisplay") -> None:
        super().__init__(QtCore.Qt.Vertical)
        self._block = block
        self._plot = pg.PlotWidget(labels={"bottom": "frequency (MHz)", "left": "time (s)"})
        self._plot.setMouseEnabled(x=False, y=False)
        self._image = pg.ImageItem(axisOrder="row-major")
        self._plot.addItem(self._image)
        self.table = QtWidgets.QTableWidget(0, len(event_text.HEADINGS))
        self.table.setHorizontalHeaderLabels(event_text.HEADINGS)
        self.table.horizontalHeader().setSectionResizeMode(QtWidgets.QHeaderView.Stretch)
        self.table.setEditTriggers(QtWidgets.QTableWidget.NoEditTriggers)
        self.table.verticalHeader().hide()
        self._status = QtWidgets.QLabel(textFormat=QtCore.Qt.PlainText)
        for part in (self._plot, self.table, self._status):
            self.addWidget(part)
        self.setSizes([600, 220, 20])
        self.setMinimumSize(800, 600)
        self.boxes: list[tuple[Event, QtWidgets.QGraphicsRectItem, pg.TextItem]] = []
        self._palette = Palette()
        self._timer = QtCore.QTimer(self, timeout=self.refresh)
        self._timer.start(REFRESH_MS)

    def refresh(self) -> None:
        block = self._block
        for event in block.new_events():
            if event.type == "status":
                self._status.setText(event_text.status(event))
            elif event.label:
                self._add(event)
        waterfall, rate = block.waterfall, block.sample_rate
        oldest, newest = waterfall.span
        lowest = (block.frequency or 0) - rate / 2
        area = QtCore.QRectF(lowest / 1e6, oldest / rate, rate / 1e6, (newest - oldest) / rate)
        self._image.setImage(waterfall.decibels(), levels=LEVELS_DB)
        self._image.setRect(area)
        self._plot.setRange(area, padding=0)
        for index, (event, box, _) in reversed(list(enumerate(self.boxes))):
            ended = event.type == "transmission"
            stop = event.sample_start + event.sample_count if ended else newest
            if stop < oldest or index < len(self.boxes) - MOST_BOXES:
                self._remove(index)
                continue
            width = (event.freq_upper_edge - event.freq_lower_edge) / 1e6
            length = (stop - event.sample_start) / rate
            box.setRect(event.freq_lower_edge / 1e6, event.sample_start / rate, width, length)
        self._place_captions(area)

    def _place_captions(self, frame: QtCore.QRectF) -> None:
        """The oldest first, so that a caption stays where it is as new ones come."""
        layout, view = Layout(Area(*frame.getCoords())), self._plot.getViewBox()
        pixel_width, pixel_height = frame.width() / view.width(), frame.height() / view.height()
        for *_, text in self.boxes[:-MOST_CAPTIONS]:
            text.hide()
        for _, box, text in self.boxes[-MOST_CAPTIONS:]:
            size = text.boundingRect()
            width, height = size.width() * pixel_width, size.height() * pixel_height
            place = layout.place(Area(*box.rect().getCoords()), width, height)
            text.setVisible(bool(place))
            if place:
                text.setPos(place.left, place.top)

    def _add(self, event: Event) -> None:
        if event.type == "transmission":
            self._list(event)
            starts = [n for n, (shown, *_) in enumerate(self.boxes) if _begins(shown, event)]
            for index in reversed(starts):
                self._remove(index)
        colour = self._palette.colour(event.label, {shown.label for shown, *_ in self.boxes})
        box, text = (
            QtWidgets.QGraphicsRectItem(),
            pg.TextItem(printable(event.label), "k", fill=colour),
        )
        text.textItem.document().setDocumentMargin(1)
        text.setZValue(1)
        box.setPen(pg.mkPen(colour, width=2))
        self._plot.addItem(box)
        self._plot.addItem(text)
        self.boxes.append((event, box, text))

    def _remove(self, index: int) -> None:
        for item in self.boxes.pop(index)[1:]:
            self._plot.removeItem(item)

    def _list(self, event: Event) -> None:
        self.table.insertRow(0)
        for column, text in enumerate(event_text.columns(event, self._block.sample_rate)):
            self.table.setItem(0, column, QtWidgets.QTableWidgetItem(text))
        self.table.setRowCount(min(self.table.rowCount(), LISTED))


def _begins(start: Event, transmission: Event) -> bool:
    return (
        start.type == "start"
        and start.sample_start < transmission.sample_start + transmission.sample_count
        and start.freq_lower_edge <= transmission.freq_upper_edge
        and transmission.freq_lower_edge <= start.freq_upper_edge
    )
