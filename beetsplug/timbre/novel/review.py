"""Accepting flagged music, and taking that back."""

from collections.abc import Sequence

from beets import ui
from beets.library import Album, Item, Library
from beets.ui import UserError

from beetsplug.timbre import fields
from beetsplug.timbre.console import note, plural
from beetsplug.timbre.selection import Kind, among, load, matching_ids, select


def review(
    lib: Library,
    terms: Sequence[str],
    kind: Kind,
    *,
    accept: bool,
    unflagged_too: bool,
    ask: bool,
    move: bool,
) -> None:
    """Accept the matches, or flag accepted ones again. An album goes as a whole."""
    matches = set(matching_ids(lib, terms, kind))
    if terms and not matches:
        raise UserError("nothing matches the query")
    album_of = dict(select(lib, "SELECT id, album_id FROM items"))
    # After `beet modify`, an album's flag and its tracks' can differ. Either one counts.
    state = f"{fields.NOVEL}:{accept} , {fields.ALBUM_NOVEL}:{accept}"
    if unflagged_too:
        state += f" , ^{fields.NOVEL}:false"
    candidates = album_of.keys() & matching_ids(lib, state)
    if kind is Album:
        albums, matches = matches, set()
    else:
        albums = {album_of[id_] for id_ in matches & candidates} - {None}
    tracks = sorted(id_ for id_ in candidates if id_ in matches or album_of[id_] in albums)
    if not tracks:
        note(_nothing_to_do(bool(terms), accept, unflagged_too))
        return

    album_ids = sorted({album_of[id_] for id_ in tracks} - {None})
    singletons = [id_ for id_ in tracks if album_of[id_] is None]
    counts = {"album": len(album_ids), "singleton": len(singletons)}
    what = " and ".join(plural(count, noun) for noun, count in counts.items() if count)
    for one in *load(lib, album_ids, Album), *load(lib, singletons, Item):
        ui.print_(format(one))
    question = f"Accept {what}" if accept else f"Put {what} back in the inbox"
    if ask and not ui.input_yn(f"{question} (y/n)?", require=True):
        return

    _set_flags(lib, album_ids, tracks, flagged=not accept)
    # All flags are stored first, so that `beet move` can finish what is interrupted here.
    if move:
        for item in load(lib, tracks, Item):
            item.try_sync(write=False, move=True)
    note(
        f"Accepted {what}; --unaccept undoes that." if accept else f"Put {what} back in the inbox."
    )


def _set_flags(lib: Library, albums: list[int], tracks: list[int], *, flagged: bool) -> None:
    with lib.transaction() as tx:
        # `beet modify -a` copies the album's flag to its tracks, where it would hide the new one.
        copies = f"DELETE FROM item_attributes WHERE key = ? AND {among('entity_id', tracks)}"
        tx.mutate(copies, [fields.ALBUM_NOVEL])
        for album in load(lib, albums, Album):
            album[fields.ALBUM_NOVEL] = flagged
            album.store(inherit=False)
        for item in load(lib, tracks, Item):
            item[fields.NOVEL] = flagged
            item.store()


def _nothing_to_do(queried: bool, accept: bool, unflagged_too: bool) -> str:
    if unflagged_too:
        return "All that matches has been accepted already."
    if not accept:
        return f"Nothing {'that matches ' if queried else ''}has been accepted."
    if queried:
        return "Nothing that matches is in the inbox; add --all to accept it anyway."
    return "The inbox is empty."
