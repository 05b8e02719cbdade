"""Finding recordings on disk and reading them, one module or folder a format."""
