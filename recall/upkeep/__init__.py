"""Jobs that span the stores: indexing, summarising, and reporting on their health."""
