"""Write a signal in each format, with other people's writers where there are any."""

import gzip
import json
import struct
import tarfile
import zlib
from functools import partial

import h5py
import numpy as np
import scipy.io
import soundfile

RATE, FREQUENCY = 1_000_000, 868_000_000
STEM = "signal_868M_1000k"


def noise(count, seed=0):
    """On the 8-bit grid, so that every sample type holds it exactly."""
    steps = np.random.default_rng(seed).normal(0, 12, 2 * count)
    return on_grid((steps / 128).view(np.complex128))


def on_grid(samples):
    steps = np.rint(np.asarray(samples, np.complex128).view(np.float64) * 128).clip(-128, 127)
    return (steps / 128 + 0.0).view(np.complex128).astype(np.complex64)


def stored(samples, dtype):
    dtype, values = np.dtype(dtype), samples.view(np.float32).astype(np.float64)
    if dtype.kind != "f":
        values = (values + (dtype.kind == "u")) * 2.0 ** (8 * dtype.itemsize - 1)
    return values.astype(dtype).tobytes()


def write_raw(path, samples, dtype="<f4"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(stored(samples, dtype))
    return path


def write_metadata(path, header=(), captures=None, annotations=()):
    document = {
        "global": {
            "core:datatype": "cf32_le",
            "core:sample_rate": RATE,
            "core:version": "1.0.0",
            **dict(header),
        },
        "captures": captures or [{"core:sample_start": 0, "core:frequency": FREQUENCY}],
        "annotations": list(annotations),
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))
    return path


def write_sigmf(stem, samples, dtype="<f4", header=(), **sections):
    dtype = np.dtype(dtype)
    order = {"<": "_le", ">": "_be", "|": ""}[dtype.str[0]]
    header = {"core:datatype": f"c{dtype.kind}{8 * dtype.itemsize}{order}", **dict(header)}
    write_raw(stem.with_suffix(".sigmf-data"), samples, dtype)
    return write_metadata(stem.with_suffix(".sigmf-meta"), header, **sections)


def write_file_meta(path, samples, detached, tags=(), segment=1000):
    """Through GNU Radio's own sink. `tags` are (offset, key, value)."""
    import pmt
    from gnuradio import blocks, gr

    tags = [(0, "rx_freq", float(FREQUENCY)), *tags]
    as_pmt = partial(_as_pmt, pmt)
    made = [
        gr.python_to_tag((at, pmt.intern(key), as_pmt(value), pmt.PMT_F)) for at, key, value in tags
    ]
    source = blocks.vector_source_c(samples, False, 1, made)
    sink = blocks.file_meta_sink(
        8, str(path), RATE, 1, blocks.GR_FILE_FLOAT, True, segment, pmt.make_dict(), detached
    )
    graph = gr.top_block()
    graph.connect(source, sink)
    graph.run()
    sink.close()
    return path


def _as_pmt(pmt, value):
    if isinstance(value, tuple):
        return pmt.make_tuple(pmt.from_uint64(value[0]), pmt.from_double(value[1]))
    return pmt.from_double(value)


def write_hdf5(path, userblock_size=None, compression=None, **arrays):
    with h5py.File(path, "w", userblock_size=userblock_size) as file:
        for key, array in arrays.items():
            file.create_dataset(key, data=array, compression=compression)
    return path


def _raw(name, dtype, folder, samples):
    return write_raw(folder / name, samples, dtype)


def _sigmf(dtype, folder, samples):
    return write_sigmf(folder / "signal", samples, dtype)


def _sigmf_with_offset(folder, samples):
    starts = (5000, 5000 + len(samples) // 2)
    captures = [{"core:sample_start": start, "core:frequency": FREQUENCY} for start in starts]
    return write_sigmf(folder / "signal", samples, header={"core:offset": 5000}, captures=captures)


def _sigmf_channels(folder, samples):
    both = np.stack([samples, noise(len(samples), 1)], 1).ravel()
    return write_sigmf(folder / "signal", both, "<i2", {"core:num_channels": 2})


def _sigmf_non_conforming(folder, samples):
    half = len(samples) // 2
    parts = [b"head!", stored(samples[:half], "<i2"), b"mid", stored(samples[half:], "<i2"), b"end"]
    (folder / "other.name").write_bytes(b"".join(parts))
    header = {"core:datatype": "ci16_le", "core:dataset": "other.name", "core:trailing_bytes": 3}
    captures = [
        {"core:sample_start": 0, "core:header_bytes": 5, "core:frequency": FREQUENCY},
        {"core:sample_start": half, "core:header_bytes": 3, "core:frequency": FREQUENCY},
    ]
    return write_metadata(folder / "signal.sigmf-meta", header, captures)


def _archive(folder, samples):
    write_sigmf(folder / "packed" / "packed", samples)
    with tarfile.open(folder / "signal.sigmf", "w", format=tarfile.PAX_FORMAT) as archive:
        archive.add(folder / "packed", "packed")
    return folder / "signal.sigmf"


def _compressed_archive(folder, samples):
    path = folder / "signal.sigmf.gz"
    path.write_bytes(gzip.compress(_archive(folder, samples).read_bytes(), 1))
    return path


def _wav(subtype, container, endian, folder, samples):
    path = folder / "SDRSharp_20260101_120000Z_868000000Hz_IQ.wav"
    exact = "<f4" if subtype in ("FLOAT", "DOUBLE") else "<i2"
    pairs = np.frombuffer(stored(samples, exact), exact).reshape(-1, 2)
    soundfile.write(path, pairs, RATE, subtype, endian, container)
    return path


def chunk(name, content, size=None):
    return name + struct.pack("<I", len(content) if size is None else size) + content


def write_wav(path, *chunks, bits=16, rate=RATE):
    layout = struct.pack("<HHIIHH", 1, 2, rate, rate * bits // 4, bits // 4, bits)
    path.write_bytes(chunk(b"RIFF", b"WAVE" + chunk(b"fmt ", layout) + b"".join(chunks)))
    return path


def _auxi(content, folder, samples):
    return write_wav(
        folder / "signal.wav", chunk(b"auxi", content), chunk(b"data", stored(samples, "<i2"))
    )


def _kiwi(folder, samples):
    parts = (stored(samples[at : at + 512], "<i2") for at in range(0, len(samples), 512))
    chunks = (chunk(b"kiwi", bytes(10)) + chunk(b"data", part) for part in parts)
    return write_wav(folder / f"20260101T120000Z_{FREQUENCY}_iq.wav", *chunks)


def _hackrf_wav(folder, samples):
    path = folder / "HackRF_20260101_120000Z_868000kHz_IQ.wav"
    return write_wav(path, chunk(b"data", stored(samples, "i1")), bits=8)


def _size_too_small(folder, samples):
    return write_wav(folder / f"{STEM}.wav", chunk(b"data", stored(samples, "<i2"), 4000))


def _sdriq(bits, stamp, folder, samples):
    header = struct.pack("<IQQII", RATE, FREQUENCY, stamp, bits, 0)
    data = stored(samples, "<i2") if bits == 16 else stored(samples / 256, "<i4")
    (folder / "signal.sdriq").write_bytes(header + struct.pack("<I", zlib.crc32(header)) + data)
    return folder / "signal.sdriq"


def _portapack(folder, samples):
    (folder / "BBD_0001.TXT").write_text(f"center_frequency={FREQUENCY}\r\nsample_rate={RATE}\r\n")
    return write_raw(folder / "BBD_0001.C16", samples, "<i2")


def _twelve_bits(folder, samples):
    (2048 * (samples.view(np.float32) + 1)).astype("<u2").tofile(folder / f"{STEM}.cu16")
    return folder / f"{STEM}.cu16"


def _sigmf_named_after_its_data(folder, samples):
    write_sigmf(folder / "x", samples).rename(folder / "x.sigmf-data.sigmf-meta")
    return folder / "x.sigmf-data"


def _mat_struct(folder, samples):
    scipy.io.savemat(
        folder / "x.mat", {"run": {"fc": FREQUENCY, "rx": {"iq": samples, "Fs": RATE}}}
    )
    return folder / "x.mat"


def _npy(arranged, folder, samples):
    np.save(folder / f"{STEM}.npy", arranged(samples))
    return folder / f"{STEM}.npy"


def _npz(folder, samples):
    np.savez(folder / "signal.npz", iq=samples, fs=RATE, fc=FREQUENCY)
    return folder / "signal.npz"


def _mat(folder, samples):
    scipy.io.savemat(folder / "signal.mat", {"iq": samples, "Fs": RATE, "Fc": FREQUENCY})
    return folder / "signal.mat"


def _hdf5(folder, samples):
    with h5py.File(write_hdf5(folder / "signal.h5", None, "gzip", iq=samples), "a") as file:
        file.attrs["sample_rate"], file["iq"].attrs["center_freq"] = RATE, FREQUENCY
    return folder / "signal.h5"


def _mat73(folder, samples):
    compound = samples.view([("real", "<f4"), ("imag", "<f4")])
    return write_hdf5(folder / f"{STEM}.mat", 512, iq=compound[None])


NOON = 1767268800  # of 1 January 2026
_AUXI = struct.pack("<8H16xI128x", 2026, 1, 4, 1, 12, 0, 0, 0, FREQUENCY)
_XML = (
    f'<SDR-XML-Root><Definition RadioCenterFreq="{FREQUENCY}" UTCSeconds="{NOON}"/></SDR-XML-Root>'
)
_RAW_TYPES = {
    "<f4": ("cf32", "CF32", "cfile", "fc32", "complex", "f32"),
    "<f8": ("cf64", "fc64"),
    "<i2": ("cs16", "sc16", "complex32s", "s16", "le16"),
    "i1": ("cs8", "sc8", "complex16s", "s8"),
    "u1": ("cu8", "complex16u", "u8"),
    "<u2": ("complex32u",),
}
_SIGMF_TYPES = ["i1", "u1", *(o + t for o in "<>" for t in ("f4", "f8", "i2", "i4", "u2", "u4"))]

WRITERS = {
    **{
        f"raw {suffix}": partial(_raw, f"{STEM}.{suffix}", dtype)
        for dtype, suffixes in _RAW_TYPES.items()
        for suffix in suffixes
    },
    "gqrx": partial(_raw, f"gqrx_20260101_120000_{FREQUENCY}_{RATE}_fc.raw", "<f4"),
    "URH": partial(_raw, "HackRF-20260101_120000-868MHz-1MSps-2MHz.complex16s", "i1"),
    **{f"SigMF {dtype}": partial(_sigmf, dtype) for dtype in _SIGMF_TYPES},
    "SigMF offset and captures": _sigmf_with_offset,
    "SigMF channels": _sigmf_channels,
    "SigMF non-conforming": _sigmf_non_conforming,
    "SigMF archive": _archive,
    "SigMF compressed archive": _compressed_archive,
    **{
        f"WAV {subtype}": partial(_wav, subtype, "WAV", "FILE")
        for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")
    },
    "WAV RF64": partial(_wav, "PCM_16", "RF64", "FILE"),
    "WAV extensible": partial(_wav, "FLOAT", "WAVEX", "FILE"),
    "WAV big-endian": partial(_wav, "PCM_16", "WAV", "BIG"),
    "WAV auxi": partial(_auxi, _AUXI),
    "WAV SDR Console": partial(_auxi, _XML.encode("utf-16-le")),
    "WAV KiwiSDR": _kiwi,
    "WAV signed bytes": _hackrf_wav,
    "WAV size too small": _size_too_small,
    "SDRangel 16": partial(_sdriq, 16, NOON),
    "SDRangel 24": partial(_sdriq, 24, 1000 * NOON),
    "SatDump": partial(_raw, f"2026-01-01_12-00-00_{RATE}SPS_{FREQUENCY}Hz.s16", "<i2"),
    "osmocom_fft": partial(_raw, "name-f8.680000e+08-s1.000000e+06-t20260101120000.cfile", "<f4"),
    "PortaPack": _portapack,
    "12 bits, unsigned": _twelve_bits,
    "SigMF named after its data": _sigmf_named_after_its_data,
    "MAT struct": _mat_struct,
    "file-meta attached": lambda folder, x: write_file_meta(folder / "signal.dat", x, False),
    "file-meta detached": lambda folder, x: write_file_meta(folder / "signal.dat", x, True),
    "npy complex": partial(_npy, lambda x: x.astype(np.complex128)),
    "npy pairs": partial(_npy, lambda x: np.frombuffer(stored(x, "<i2"), "<i2").reshape(-1, 2)),
    "npy planes": partial(_npy, lambda x: np.stack([x.real, x.imag])),
    "npz": _npz,
    "MAT": _mat,
    "MAT 7.3": _mat73,
    "HDF5": _hdf5,
}
