"""Makes the archive that runs from wherever it is unpacked: the installed programs, with all that they load.

Libraries that a desktop has, such as those of X11, fonts and OpenGL, must match its drivers and settings. So
the system's own are preferred, and our copies in lib/fallback serve only where it has none, as on a server.
"""

import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

PACKAGING = Path(__file__).resolve().parent
MOST_BYTES = 80_000_000
MULTIARCH = f"{platform.machine()}-linux-gnu"
SYSTEM = Path("/usr/lib") / MULTIARCH
SYSTEM_FOLDERS = (str(SYSTEM), "/usr/lib64", "/usr/lib")

GLIBC = re.compile(r"ld-linux|lib(c|m|mvec|dl|rt|pthread|resolv)\.so")
OF_A_DESKTOP = re.compile(
    r"lib(stdc\+\+|gcc_s|gomp|ssl|crypto|GL|EGL|OpenGL|X11|xcb\.|xcb-(shm|sync|xfixes|randr|render\.|shape)"
    r"|xkbcommon|wayland|drm|gbm|fontconfig|freetype|harfbuzz|glib|gio|gobject|gmodule|dbus|udev|xml2\.|elf|dw|bz2|uuid)"
)
QT_PLUGINS = (
    "platforms/libqxcb.so",
    "platforms/libqwayland-generic.so",
    "platforms/libqoffscreen.so",
    "platforminputcontexts/*.so",
    "platformthemes/libqxdgdesktopportal.so",
    "wayland-shell-integration/libxdg-shell.so",
    # Without it, a window gets no title bar.
    "wayland-graphics-integration-client/libqt-plugin-wayland-egl.so",
    "wayland-decoration-client/libbradient.so",
    "iconengines/*.so",
    "imageformats/*.so",
    "multimedia/libgstreamermediaplugin.so",
    "tls/libqopensslbackend.so",
)
# Enough for a camera.
GSTREAMER_PLUGINS = (
    "app",
    "autodetect",
    "coreelements",
    "jpeg",
    "playback",
    "typefindfunctions",
    "video4linux2",
    "videoconvertscale",
)
FONTS = ("Regular", "Italic", "Medium", "SemiBold", "Bold")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def libraries_of(files: list[Path]) -> dict[str, Path]:
    """All that the files load, directly or not, by the name that they ask for."""
    found = re.findall(r"^\s(\S+) => (/\S+)", output_of("ldd", *files), re.MULTILINE)
    return {name: Path(path) for name, path in found if not GLIBC.match(name)}


class Archive:
    def __init__(self, build: Path, version: str) -> None:
        self.root = build / "archive" / f"espalier-{version}"
        self.file = build / f"espalier-{version}-linux-{platform.machine()}.tar.xz"
        self.borrowed: list[Path] = []
        shutil.rmtree(self.root.parent, ignore_errors=True)
        output_of("cmake", "--install", build, "--strip", "--prefix", self.root)

    def borrow(self, source: Path, place: str) -> None:
        (self.root / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, self.root / place)
        self.borrowed.append(source)

    def add_plugins(self) -> None:
        for pattern in QT_PLUGINS:
            plugins = sorted((SYSTEM / "qt6/plugins").glob(pattern))
            if not plugins:
                sys.exit(f"Qt's plugin {pattern} is not installed. Make the archive on Debian 12.")
            for plugin in plugins:
                self.borrow(plugin, f"lib/qt/{plugin.parent.name}/{plugin.name}")
        (self.root / "bin/qt.conf").write_text("[Paths]\nPrefix = ..\nPlugins = lib/qt\n")
        # GStreamer looks beside its own library.
        for name in GSTREAMER_PLUGINS:
            self.borrow(SYSTEM / f"gstreamer-1.0/libgst{name}.so", f"lib/gstreamer-1.0/libgst{name}.so")

    def add_libraries(self) -> None:
        """Those of the modules, CUDA's and Open MPI's, are the user's own."""
        loaders = [*(self.root / "bin").glob("espalier*"), *self.borrowed]
        libraries = libraries_of(loaders) | {"libssl.so.3": SYSTEM / "libssl.so.3"}
        desktops = {name: path for name, path in libraries.items() if OF_A_DESKTOP.match(name)}
        desktops |= libraries_of(list(desktops.values()))
        for name, path in (libraries | desktops).items():
            self.borrow(path, f"lib/fallback/{name}" if name in desktops else f"lib/{name}")

    def binaries(self) -> list[Path]:
        return [*(self.root / "bin").glob("espalier*"), *(self.root / "lib").rglob("*.so*")]

    def set_search_paths(self) -> None:
        for binary in self.binaries():
            lib = f"$ORIGIN/{os.path.relpath(self.root / 'lib', binary.parent)}"
            folders = [lib, *SYSTEM_FOLDERS, f"{lib}/fallback"]
            if binary.parent.name == "espalier":
                folders = [lib, "/usr/local/cuda/lib64"]
            output_of("patchelf", "--set-rpath", ":".join(folders), binary)

    def add_data(self) -> None:
        for weight in FONTS:
            font = Path(f"/usr/share/fonts/opentype/inter/Inter-{weight}.otf")
            self.borrow(font, f"share/espalier/fonts/{font.name}")
        for part in Path("/usr/share/datasets/fashion-mnist").iterdir():
            self.borrow(part, f"share/datasets/fashion-mnist/{part.name}")
        shutil.copy(PACKAGING / "add-to-menu", self.root)
        for name in ("README.md", "docs", "LICENSE"):
            (self.root / name).symlink_to(f"share/doc/espalier/{name}")
        (self.root / "resources").symlink_to("share/espalier")

    def add_licences(self) -> None:
        # With a merged /usr, dpkg may know a file under /lib.
        patterns = {"*" + str(path.resolve()).removeprefix("/usr") for path in self.borrowed}
        owners = output_of("dpkg-query", "--search", *patterns)
        packages = sorted(set(re.findall(r"^(\S+): /", owners, re.MULTILINE)))
        folder = self.root / "licences"
        shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")
        for package in packages:
            name = package.split(":")[0]
            shutil.copyfile(f"/usr/share/doc/{name}/copyright", folder / f"{name}.txt")
        line = "${Package}: ${source:Package} ${source:Version}\n"
        (folder / "README.txt").write_text(
            (PACKAGING / "copyright").read_text()
            + "\nThe other libraries, the fonts and Fashion-MNIST are from Debian. Only search paths were"
            "\nchanged. Each package's licence is in this folder. Its source is at"
            "\nhttps://snapshot.debian.org, under the name and the version that follow it here.\n\n"
            + output_of("dpkg-query", "--show", "--showformat", line, *packages)
        )

    def least_glibc(self) -> str:
        versions: list[str] = re.findall(r"GLIBC_(2\.\d+)", output_of("objdump", "-p", *self.binaries()))
        return max(versions, key=lambda version: int(version[2:]))

    def pack(self) -> None:
        compress = "xz --threads=2 --block-size=100MiB --x86 --lzma2=preset=9"
        options = ["--sort=name", "--owner=0", "--group=0", f"--use-compress-program={compress}"]
        output_of("tar", "-cf", self.file, *options, "-C", self.root.parent, self.root.name)


def main() -> None:
    archive = Archive(Path(sys.argv[1]), sys.argv[2])
    archive.add_plugins()
    archive.add_libraries()
    archive.set_search_paths()
    archive.add_data()
    archive.add_licences()
    archive.pack()
    size = archive.file.stat().st_size
    print(f"{archive.file}: {size / 1e6:.1f} MB, for glibc {archive.least_glibc()} or later")
    if size >= MOST_BYTES:
        sys.exit(f"That is over the limit of {MOST_BYTES / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
