"""Helpers for tests of playlists in the stocked library."""

import os

SEED = "title:=Rock Song 1.1.1"


def column(beet, name, *arguments, **options):
    return beet.lines("simplaylist", *arguments, "-f", f"${name}", **options)


def styles(titles):
    return [title.split()[0] for title in titles]


def path_of(beet, title):
    [(path,)] = beet.sql("SELECT path FROM items WHERE title = ?", title)
    return beet.directory / os.fsdecode(path)


def write_list(beet, name, titles):
    file = beet.home / name
    file.write_text("".join(f"{path_of(beet, title)}\n" for title in titles), "utf-8")
    return file
