"""The Replay tab: settings ask for a frame, `frames` works it out, and the stage draws it."""
