"""Controllers as files, and the folders that hold them."""
