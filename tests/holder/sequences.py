"""Random output that is well formed, which reaches far more of a terminal than random bytes do."""

TEXTS = [
    *(
        "a",
        "word ",
        "  ",
        "x" * 23,
        "界",
        "日本語" * 3,
        "e\u0301",
        "─│",
        "\r\n",
        "\r\n",
        "\n",
        "\r",
    ),
    *("\t", "\b"),
]
DOUBTFUL = ["👩\u200d💻", "❤\ufe0f", "🇩🇪", "👍🏽", "😀", "क्षि", "\u200b", "\U0001fae8", "\xad"]
STYLES = "0 0 1 2 3 4 4:3 5 7 8 9 53 31 92 44 103 38;5;200 48;2;1;2;3 58;5;9 39 49".split()
PROTECTION = ['\x1b[1"q', '\x1b[0"q', "\x1bV", "\x1bW", "\x1b[?K", "\x1b[?1J", "\x1b[?2K"]
MODES = [
    *(1, 3, 3, 4, 5, 6, 7, 9, 12, 25, 40, 40, 45, 47, 66, 69, 1000, 1004, 1006, 1045, 1047, 1048),
    *(1049, 2004, 2026, 2027, 2031, 2048),
]
ESCAPES = [*"78DEHMNOc=>no|}~6", "#8", "#6", "(0", "(B", ")0", "*A", "%G"]
STRINGS = [
    *("]0;title", "]2;phux-ask:Go on?", "]2;" + "é" * 900, "]7501;state=blocked", "]7501;?"),
    *("]7501;state=working:id=", "]9;hello", "]9;4;1;50", "]777;notify;a;b", "]777", "]"),
    *("]77001;view", "]8;id=1;http://localhost/", "]8;;", "]4;1;?", "]4;300;red", "]10;?"),
    *("]11;#123456", "]104", "]52;c;?", "]52;c;YQ==", "]133;A", "]133;B", "]133;C", "]133;D;0"),
    *("]133;A;redraw=1", "]133;L", "]7;file:///", "]66;w=2;a", "]21;foreground=?", "]22;text"),
    *("P$qm", "P$qr", "P$qs", "P+q544e", "Pq#0~~", "P1000p", "^private", "Xstring"),
    *("_Ga=T,f=24,s=1,v=1,c=60000,r=60000;AAAA", "_Ga=q,i=1,s=9999,v=9999;AAAA", "_Ga=d"),
]
_COUNTS = ["", 0, 1, 1, 2, 3, 5, 9, 20, 80, 132]
_HUGE = [999, 65535, 65536, 2**32, 10**30]


def drawing(random):
    """A piece of output that terminals agree on."""
    pick = random.choice
    match random.randrange(10):
        case 0 | 1:
            return f"\x1b[{pick(STYLES)}m"
        case 2:
            return f"\x1b[{random.randint(1, 7)};{random.randint(1, 25)}H"
        case 3:
            return f"\x1b[{pick(['', 1, 2])}{pick('KKKJXX@PLMCG')}"
    return pick(TEXTS)


def anything(random):
    pick = random.choice

    def count():
        return str(pick(_HUGE if random.random() < 0.05 else _COUNTS))

    match random.randrange(14):
        case 0 | 1:
            modes = ";".join(str(pick(MODES)) for _ in range(random.randint(1, 3)))
            return f"\x1b[?{modes}{pick(['h', 'h', 'h', 'l', 'l', 's', 'r', '$p'])}"
        case 2 | 3:
            counts = ";".join(count() for _ in range(pick([1, 1, 2, 2, 3, 30])))
            return f"\x1b[{counts}{pick('@ABCDEFGHIJKLMPSTWXZ`abcdefghjklmnrrsstu')}"
        case 4:
            start, end = pick(
                [">u", "<u", "=u", "?u", ">m", ">q", "?n", "?W", ("", " q"), ("", "!p")]
            )
            return f"\x1b[{start}{count()}{end}"
        case 5:
            return "\x1b" + pick(ESCAPES)
        case 6:
            return "\x1b" + pick(STRINGS) + pick(["\x07\x1b\\", "\x1b\\", "\x18"])
        case 7:
            return pick(
                [*PROTECTION, "\x1b[4h", "\x1b[4l", "\x1b[20h", "\x1b[22J", *"\x05\x07\x0e\x0f"]
            )
        case 8:
            return pick(DOUBTFUL)
    return drawing(random)


def output(random, pieces, piece=anything):
    return "".join(piece(random) for _ in range(pieces)).encode()
