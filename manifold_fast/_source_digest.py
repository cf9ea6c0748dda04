"""A fingerprint of the kernel sources. The build records it, and a checkout compares with it."""

import hashlib
import sys
from pathlib import Path


def source_digest(folder: Path) -> str:
    digest = hashlib.sha256()
    compiled = (
        path for path in folder.rglob("*") if path.suffix in {".cpp", ".hpp", ".pxi", ".pyx"}
    )
    for path in sorted(compiled):
        digest.update(path.read_bytes())
    return digest.hexdigest()


if __name__ == "__main__":
    print(f"DIGEST = {source_digest(Path(sys.argv[1]))!r}")
