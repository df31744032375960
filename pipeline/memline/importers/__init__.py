"""Turn exports, transcripts, folders and zips into conversations. Bad input is reported, never raised."""
