"""Downloads and parsers: bytes in, typed frames out. Portuguese column names stay in here."""
