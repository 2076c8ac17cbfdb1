"""The radio's side of MPD: the connection, the paths and the queue. The service picks the music."""
