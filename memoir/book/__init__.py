"""The file format: model, parser, writer and merge. No I/O."""
