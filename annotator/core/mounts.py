"""Whether a folder lies on another machine's disk."""

import re
import subprocess
import sys
from pathlib import Path

_REMOTE = re.compile(
    r"nfs4?|cifs|smb3|smbfs|afpfs|webdav|davfs|afs|9p|ceph|glusterfs|lustre|gpfs|beegfs|panfs"
    r"|wekafs|ocfs2|gfs2|vboxsf|fuse\.(sshfs|rclone|s3fs|gcsfuse|glusterfs|ceph-fuse|juicefs)"
)
_LINUX_MOUNTS = Path("/proc/self/mounts")


def network_file_system(folder: Path) -> str | None:
    """Its kind, such as "nfs4", if the resolved `folder` is on one."""
    if folder.drive.startswith("\\\\"):
        return "smb"
    kinds = _mounted()
    kind = next((kinds[path] for path in (folder, *folder.parents) if path in kinds), "")
    return kind if _REMOTE.fullmatch(kind) else None


def _mounted() -> dict[Path, str]:
    """The kind of file system at each mount point. A later mount covers an earlier one."""
    if sys.platform == "darwin":
        listing = subprocess.run(["/sbin/mount"], capture_output=True, text=True).stdout
        return {Path(at): kind for at, kind in re.findall(r" on (/.*) \((\w+)", listing)}
    if not _LINUX_MOUNTS.exists():
        return {}
    rows = (line.split(" ") for line in _LINUX_MOUNTS.read_text(errors="replace").splitlines())
    return {Path(at.replace(r"\040", " ")): kind for _source, at, kind, *_options in rows}
