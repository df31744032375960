"""Settings, the home folder, and the back end that was chosen for it."""
