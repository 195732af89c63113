"""Sizes past which ctxguard refuses input. The largest real workspace measured holds 8 MB in 1,469 files."""

MB = 1 << 20

MAX_FILE_BYTES = 32 * MB
MAX_FILES = 50_000
MAX_SETTINGS_BYTES = MB // 4
MAX_GLOBS = 1_000
MAX_PATH_BYTES = 1024
MAX_DECOMPRESSED_BYTES = 256 * MB
