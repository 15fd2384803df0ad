-- Version 1 of the survey store. docs/survey.md describes it.
CREATE TABLE IF NOT EXISTS sources (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    dated INTEGER NOT NULL,  -- 0 if its times count from its own first sample
    digest TEXT,             -- of a recording's samples and start time
    frequency REAL           -- a recording's centre
);
CREATE INDEX IF NOT EXISTS sources_by_digest ON sources (digest, name);

CREATE TABLE IF NOT EXISTS labels (
    id INTEGER PRIMARY KEY,
    label TEXT NOT NULL,
    technology TEXT,
    device TEXT,
    modulation TEXT,
    model TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS labels_by_label ON labels (label);

-- The key keeps the rows in the order of time, and keeps an event from being stored twice.
CREATE TABLE IF NOT EXISTS bursts (
    clock INTEGER NOT NULL,  -- 0 for UTC; for an undated source, its id
    start REAL NOT NULL,
    source INTEGER NOT NULL REFERENCES sources,
    seq INTEGER NOT NULL,
    label INTEGER NOT NULL REFERENCES labels,
    duration REAL NOT NULL,
    frequency REAL NOT NULL,
    bandwidth REAL NOT NULL,
    snr_db REAL NOT NULL,
    symbol_rate REAL,
    confidence REAL NOT NULL,
    PRIMARY KEY (clock, start, source, seq)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS spans (
    clock INTEGER NOT NULL,
    start REAL NOT NULL,
    source INTEGER NOT NULL REFERENCES sources,
    stop REAL NOT NULL,
    frequency REAL NOT NULL,
    bandwidth REAL NOT NULL,
    dropped INTEGER NOT NULL,
    PRIMARY KEY (clock, start, source)
) WITHOUT ROWID;

CREATE VIEW IF NOT EXISTS transmissions AS
SELECT start AS time, clock = 0 AS dated, name AS source, labels.label, technology, device,
       modulation, symbol_rate, duration, bursts.frequency, bandwidth, snr_db, confidence, model
FROM bursts JOIN sources ON sources.id = source JOIN labels ON labels.id = bursts.label;

CREATE VIEW IF NOT EXISTS listening AS
SELECT start AS time, clock = 0 AS dated, name AS source, stop - start AS duration,
       spans.frequency, bandwidth, dropped
FROM spans JOIN sources ON sources.id = source;
