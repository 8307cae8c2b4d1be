"""Table definitions, a module per subject. The schema itself comes from the migrations."""

from sqlalchemy import MetaData, Text

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "ix": "%(table_name)s_%(column_0_N_name)s_idx",
    }
)

Id = Text(collation="C")  # It sorts as Python does, whatever the database's locale.
