"""The private Postgres server, bulk transfers with COPY, and backups."""
