"""The command line. Each module parses, calls the API and prints."""
