"""How the sound moves in time: statistics that a bag of frames cannot hold."""
