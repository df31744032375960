"""The one door that applications, the command line, the server and the hooks all use."""
