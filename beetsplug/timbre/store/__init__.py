"""The library's database. Only this package speaks SQL, or uses beets' private names."""
