"""What keeps the files of earlier formats opening."""
