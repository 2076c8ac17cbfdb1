"""Copying a music file with some tags changed, and all others kept byte for byte.

mutagen cannot do this: on saving it converts, reorders and drops what it has read.
"""

import re
import shutil
import struct
from collections.abc import Mapping
from io import BytesIO
from typing import BinaryIO

from mutagen.id3 import COMM, ID3, BitPaddedInt, ParseID3v1
from mutagen.mp4 import Atom, Atoms
from mutagen.ogg import OggPage

from mixcore.errors import TagError

Changes = Mapping[str, str | None]  # By upper-case name. None removes the tag.

_UNUSUAL = "its tags are damaged or have an unusual layout"
_ID3_ENCODINGS = {b"\1": "utf-16", b"\2": "utf-16-be"}  # The other two extend ASCII.
_ID3_UNSYNCHRONISED = 0x80
_ID3_EXTENDED_OR_FOOTER = 0x50
_FLAC_COMMENTS = 4
_FLAC_LAST_BLOCK = 0x80
_FLAC_FRAME_STARTS = (b"\xff\xf8", b"\xff\xf9")
_MP4_MEAN = Atom.render(b"mean", bytes(4) + b"com.apple.iTunes")
_MP4_HANDLER = Atom.render(b"hdlr", bytes(8) + b"mdirappl" + bytes(9))
_MP4_UTF8 = struct.pack(">II", 1, 0)


def copy_mp3(source: BinaryIO, draft: BinaryIO, changes: Changes) -> None:
    end = _id3_length(source)
    tag = source.read(end)
    if not any(tag[10:]):
        tag = _id3_from_v1(source, version=4 if tag.startswith(b"ID3\4") else 3)
    version, flags, body = tag[3], tag[5], tag[10:]
    if flags & _ID3_EXTENDED_OR_FOOTER:
        raise TagError(_UNUSUAL)
    unsynchronised = flags & _ID3_UNSYNCHRONISED and version < 4
    if unsynchronised:
        body = body.replace(b"\xff\0", b"\xff")
    body = _change_frames(body, version, changes)
    if unsynchronised:
        body = re.sub(rb"\xff(?=[\0\xe0-\xff]|\Z)", b"\xff\0", body)
    _splice(source, draft, 0, end, tag[:6] + BitPaddedInt.to_str(len(body)) + body)


def _id3_length(source: BinaryIO) -> int:
    header = source.read(10)
    source.seek(0)
    return 10 + BitPaddedInt(header[6:]) if header.startswith(b"ID3") else 0


def _id3_from_v1(source: BinaryIO, version: int) -> bytes:
    """A first ID3v2 tag. It repeats ID3v1, which many players ignore once there is ID3v2."""
    source.seek(-128, 2)
    last, tag, saved = source.read(), ID3(), BytesIO()
    frames = ParseID3v1(last, version) if last.startswith(b"TAG") else None
    for name, frame in (frames or {}).items():
        tag.add(COMM(encoding=0, lang="XXX", text=frame.text) if name == "COMM" else frame)
    tag.save(saved, v2_version=version)
    return saved.getvalue()


def _change_frames(body: bytes, version: int, changes: Changes) -> bytes:
    # A frame starts with its kind and its size, each this wide, and its flags.
    width, flags = (3, b"") if version == 2 else (4, bytes(2))
    user_text, bits = b"TXXX"[:width], 7 if version == 4 else 8
    frames, at = [], 0
    while body[at : at + width].isalnum():
        start = at + 2 * width + len(flags)
        end = start + BitPaddedInt(body[at + width : at + 2 * width], bits)
        if not body.startswith(user_text, at) or _frame_name(body[start:end]) not in changes:
            frames.append(body[at:end])
        at = end
    if at > len(body) or any(body[at:]):
        raise TagError(_UNUSUAL)
    for name, text in changes.items():
        if text is not None:
            data = b"\0" + f"{name}\0{text}".encode()
            if not data.isascii():
                data = b"\1" + f"\ufeff{name}\0\ufeff{text}".encode("utf-16-le")
            frames.append(
                user_text + BitPaddedInt.to_str(len(data), bits, width=width) + flags + data
            )
    return b"".join(frames) + body[at:]


def _frame_name(data: bytes) -> str:
    text = data[1:].decode(_ID3_ENCODINGS.get(data[:1], "ascii"), "replace")
    return text.partition("\0")[0].upper()


def copy_flac(source: BinaryIO, draft: BinaryIO, changes: Changes) -> None:
    source.seek(start := _id3_length(source) + len(b"fLaC"))
    blocks, kind = [], 0
    while not kind & _FLAC_LAST_BLOCK:
        kind, size = struct.unpack("B3s", source.read(4))
        blocks.append((kind & ~_FLAC_LAST_BLOCK, source.read(int.from_bytes(size))))
    end = source.tell()
    if source.read(2) not in _FLAC_FRAME_STARTS:
        raise TagError(_UNUSUAL)
    if _FLAC_COMMENTS not in dict(blocks):
        blocks.insert(1, (_FLAC_COMMENTS, bytes(8)))
    new = b""
    for number, (kind, data) in enumerate(blocks, 1):
        if kind == _FLAC_COMMENTS:
            data = _change_comments(data, changes)
        last = _FLAC_LAST_BLOCK if number == len(blocks) else 0
        new += bytes([kind | last]) + len(data).to_bytes(3) + data
    _splice(source, draft, start, end, new)


def copy_ogg(source: BinaryIO, draft: BinaryIO, changes: Changes) -> None:
    OggPage(source)  # The comments are the first packet after this page.
    pages = [OggPage(source)]
    while not pages[-1].complete and len(pages[-1].packets) == 1:
        pages.append(OggPage(source))
    packet, *others = OggPage.to_packets(pages)
    magic = re.match(rb"\x03vorbis|OpusTags", packet)
    if not magic or pages[-1].position > 0:  # Another stream, or sound on a page of headers.
        raise TagError(_UNUSUAL)
    packet = magic[0] + _change_comments(packet[magic.end() :], changes)
    source.seek(0)
    shutil.copyfileobj(source, draft)
    OggPage.replace(draft, pages, OggPage.from_packets([packet, *others]))


def _change_comments(data: bytes, changes: Changes) -> bytes:
    """A Vorbis comment list: the vendor, a count, and that many of NAME=text."""
    stream = BytesIO(data)

    def number() -> int:
        return struct.unpack("<I", stream.read(4))[0]

    def sized(text: bytes) -> bytes:
        return struct.pack("<I", len(text)) + text

    vendor = stream.read(number())
    old = [stream.read(number()) for _ in range(number())]
    new = [each for each in old if each.partition(b"=")[0].upper().decode("latin-1") not in changes]
    new += [f"{name}={text}".encode() for name, text in changes.items() if text is not None]
    return b"".join([sized(vendor), struct.pack("<I", len(new)), *map(sized, new), stream.read()])


def copy_mp4(source: BinaryIO, draft: BinaryIO, changes: Changes) -> None:
    atoms = Atoms(source)
    if b"moof" in atoms:
        raise TagError("it is a fragmented MP4 file")
    path = [b"moov", b"udta", b"meta", b"ilst"]
    missing = []
    while path not in atoms:
        missing.append(path.pop())
    parents = atoms.path(*path)
    old = b"" if missing else parents[-1].read(source)[1]
    new = _change_items(source, [] if missing else parents[-1].children, changes)
    for name in missing:
        new = Atom.render(name, bytes(4) + _MP4_HANDLER + new if name == b"meta" else new)
    end, growth = parents[-1].offset + parents[-1].length, len(new) - len(old)
    _splice(source, draft, end - len(old), end, new)
    for atom in parents:
        is_long = atom.length - atom.datalength > 8
        draft.seek(atom.offset + (8 if is_long else 0))
        draft.write((atom.length + growth).to_bytes(8 if is_long else 4))

    def moved(offset: int) -> int:
        return offset + growth if offset >= end else offset

    # These tables say where in the file the sound is.
    for name, layout in (b"stco", ">I"), (b"co64", ">Q"):
        for table in parents[0].findall(name, recursive=True):
            offsets = table.read(source)[1][8:]
            draft.seek(moved(table.offset) + table.length - len(offsets))
            for (offset,) in struct.iter_unpack(layout, offsets):
                draft.write(struct.pack(layout, moved(offset)))


def _change_items(source: BinaryIO, items: list[Atom], changes: Changes) -> bytes:
    keys = {name: _MP4_MEAN + Atom.render(b"name", bytes(4) + name.encode()) for name in changes}
    changed = tuple(key.upper() for key in keys.values())
    old = [(item.name, item.read(source)[1]) for item in items]
    new = [Atom.render(kind, data) for kind, data in old if not data.upper().startswith(changed)]
    for name, text in changes.items():
        if text is not None:
            value = Atom.render(b"data", _MP4_UTF8 + text.encode())
            new.append(Atom.render(b"----", keys[name] + value))
    return b"".join(new)


def _splice(source: BinaryIO, draft: BinaryIO, start: int, end: int, new: bytes) -> None:
    """Copy the file with `new` in place of the bytes from `start` to `end`."""
    source.seek(0)
    while draft.tell() < start and (chunk := source.read(min(start - draft.tell(), 1 << 20))):
        draft.write(chunk)
    draft.write(new)
    source.seek(end)
    shutil.copyfileobj(source, draft)
