"""A tour of the plugin in a throwaway library: `python -m beetsplug.timbre.demo [FOLDER]`."""
