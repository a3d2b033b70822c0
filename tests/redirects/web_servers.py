"""The real nginx and Apache on loopback, with a file of rules installed as its comment says."""

import contextlib
import http.client
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

NGINX = """
daemon off; master_process off; pid {home}/pid; error_log {home}/log;
events {{}}
http {{
    access_log off;
    client_body_temp_path {home}/t; proxy_temp_path {home}/t; fastcgi_temp_path {home}/t;
    uwsgi_temp_path {home}/t; scgi_temp_path {home}/t;
    server {{ listen 127.0.0.1:{port}; root {home}/site; include {home}/rules; }}
}}
"""
APACHE = """
ServerName localhost
Listen 127.0.0.1:{port}
PidFile {home}/pid
ErrorLog {home}/log
DefaultRuntimeDir {home}
{modules}
User #65534
Group #65534
<Directory {home}/site>
    AllowOverride FileInfo
</Directory>
<VirtualHost *:{port}>
    DocumentRoot {home}/site
    {include}
</VirtualHost>
"""
MODULES = ("mpm_event", "authz_core", "dir", "rewrite")


class WebServer:
    def __init__(self, port):
        self.port = port

    def ask(self, path, host="old.example"):
        """The status, and the Location without this server's own origin."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, 60)) as link:
            link.request("GET", path, headers={"Host": host})
            answer = link.getresponse()
        location = answer.getheader("Location", "")
        for own in (f"http://{host.split(':')[0]}:{self.port}/", f"http://{host}/"):
            if location.startswith(own):
                return answer.status, location.removeprefix(own[:-1])
        return answer.status, location


@contextlib.contextmanager
def running(kind, rules, files=()):
    """`kind` is nginx, apache or htaccess. The site has these `files`."""
    program = _program("nginx" if kind == "nginx" else "apache2")
    # Apache gives up root, after which it could not enter pytest's own folders.
    with tempfile.TemporaryDirectory() as folder:
        home, port = Path(folder), _free_port()
        (home / "site").mkdir()
        for name in files:
            (home / "site" / name).parent.mkdir(parents=True, exist_ok=True)
            (home / "site" / name).write_text(name)
        (home / ("site/.htaccess" if kind == "htaccess" else "rules")).write_text(rules)
        for path in (home, *home.rglob("*")):
            path.chmod(0o755)
        if kind == "nginx":
            config = NGINX.format(home=home, port=port)
            command = [program, "-e", home / "log", "-p", home, "-c", home / "config"]
        else:
            modules = (
                f"LoadModule {m}_module /usr/lib/apache2/modules/mod_{m}.so" for m in MODULES
            )
            include = f"Include {home}/rules" if kind == "apache" else ""
            config = APACHE.format(
                home=home, port=port, modules="\n".join(modules), include=include
            )
            command = [program, "-X", "-d", home, "-f", home / "config"]
        (home / "config").write_text(config)
        with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
            try:
                _wait_for(process, home / "pid")
                yield WebServer(port)
            finally:
                process.kill()


def _program(name):
    folders = [str(Path(sys.executable).parent), os.environ["PATH"], "/usr/sbin"]
    found = shutil.which(name, path=os.pathsep.join(folders))
    if found is None:
        is_ci = os.environ.get("CI") or os.environ.get("WEBSIM_CI")
        (pytest.fail if is_ci else pytest.skip)(f"{name} is not installed")
    return found


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _wait_for(process, pid_file):
    """Both write that file once they listen."""
    deadline = time.monotonic() + 120
    while not pid_file.exists():
        assert process.poll() is None, process.stderr.read().decode()
        assert time.monotonic() < deadline, "the server did not start"
        time.sleep(0.02)
