"""Pseudo-terminals, and waiting on them."""

import fcntl
import os
import selectors
import signal
import struct
import sys
import termios

# A terminal that edits lines by itself cuts off a longer one.
LINE_LIMIT = 1023 if sys.platform == "darwin" else 4095
_IUTF8 = 0x4000


def selector() -> selectors.BaseSelector:
    # On macOS, kqueue and poll do not work on every kind of terminal.
    return selectors.SelectSelector() if sys.platform == "darwin" else selectors.DefaultSelector()


def get_size(fd: int) -> tuple[int, int]:
    """Columns and rows. A terminal that does not know gives 80 by 24."""
    columns, rows = os.get_terminal_size(fd)
    return (min(columns, 1000), min(rows, 1000)) if columns and rows else (80, 24)


def set_size(fd: int, columns: int, rows: int) -> None:
    fcntl.ioctl(fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))


def edits_lines(fd: int) -> bool:
    return bool(termios.tcgetattr(fd)[3] & termios.ICANON)


def spawn(
    argv: list[str], cwd: str, env: dict[str, str], size: tuple[int, int]
) -> tuple[int, int, int]:
    """Run a program on a new terminal. Gives its pid, the master and the slave."""
    master, slave = os.openpty()
    set_size(master, *size)
    modes = termios.tcgetattr(slave)
    modes[0] |= _IUTF8
    termios.tcsetattr(slave, termios.TCSANOW, modes)
    failure, failure_end = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            # What was ignored or blocked stays so across exec, such as by `nohup` far above us.
            for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
                signal.signal(number, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_SETMASK, [])
            os.login_tty(slave)
            os.chdir(cwd)
            os.execvpe(argv[0], argv, env)
        except (OSError, ValueError) as error:
            os.write(failure_end, str(getattr(error, "strerror", error)).encode())
        finally:
            os._exit(127)
    os.close(failure_end)
    reason = os.read(failure, 1000).decode()
    os.close(failure)
    if reason:
        os.waitpid(pid, 0)
        raise OSError(reason)
    os.set_blocking(master, False)
    return pid, master, slave
