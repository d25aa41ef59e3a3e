"""Small tables as text, for the tests of `read_csv`."""

import numpy as np

X = [[0.125, 0.5, 0.375], [0.25, 0.75, -0.5], [0.5, 0.125, 0.625]]
PLAIN = "id,fat,900,902,904\nA1,1.5,0.125,0.5,0.375\nA2,2.5,0.25,0.75,-0.5\nA3,3,0.5,0.125,0.625\n"
HEADER, BODY = PLAIN.split("\n", 1)
GERMAN = PLAIN.replace(",", ";").replace(".", ",")
AXIS = np.arange(900, 940, 2.0)
SPECTRA = np.round(np.sin(AXIS / 5) * [[1], [1.1], [0.8]] + 2, 4)


def quoted(text, delimiter=","):
    return "\n".join(
        ",".join(f'"{cell}"' for cell in line.split(delimiter)) for line in text.splitlines()
    )


def lines(*rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def down(*columns, delimiter=","):
    return lines(*zip(*columns, strict=True), delimiter=delimiter)
