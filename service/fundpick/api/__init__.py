"""HTTP: one router per subject."""
