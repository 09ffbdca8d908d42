import io
import string

import numpy as np
import pytest
from fontTools.ttLib import TTFont, woff2
from fontTools.ttLib.tables._c_m_a_p import CmapSubtable
from PIL import Image, ImageDraw, ImageFont

import shapesieve as ss

FONT = ImageFont.load_default(48).font_bytes


def test_glyphs_of_a_font(tmp_path):
    font = ImageFont.load_default(48)
    (path := tmp_path / "font.ttf").write_bytes(font.font_bytes)
    page = Image.new("L", (330, 90), 240)
    ImageDraw.Draw(page).text((15, 15), "FEQ O8B", 20, font)
    matches = ss.Model.build(ss.from_font(path, "OQEFB83", 48), angle=0).find(page)
    assert "".join(matches.label[np.argsort(matches.x)]) == "FEQO8B"
    with pytest.raises(ss.ShapeError, match="no glyph for '図'"):
        ss.from_font(path, "A図", 48)


def saved_as(path, kind):
    font = TTFont(io.BytesIO(FONT))
    glyphs = font.getBestCmap()
    if kind.startswith("woff"):
        font.flavor = kind
    else:
        table = CmapSubtable.newSubtable(4 if kind == "symbol" else 6)
        table.platformID, table.platEncID = (3, 0) if kind == "symbol" else (1, 0)
        encoding, first = ("latin-1", 0xF000) if kind == "symbol" else ("mac_roman", 0)
        table.language = 0
        table.cmap = {
            first + c.encode(encoding)[0]: glyphs[ord(c)]
            for c in string.ascii_letters + string.digits + "©"
        }
        font["cmap"].tables = [table]
    font.save(path := path / f"font.{kind if font.flavor else 'ttf'}")
    return path


@pytest.mark.parametrize("kind", ["woff", "woff2", "symbol", "mac roman"])
def test_every_kind_of_font_gives_the_same_glyphs(tmp_path, kind, command):
    (plain := tmp_path / "plain.ttf").write_bytes(FONT)
    path = saved_as(tmp_path, kind)
    expected, glyphs = ss.from_font(plain, "AB©", 30), ss.from_font(path, "AB©", 30)
    assert [g.image for g in glyphs.values()] == [g.image for g in expected.values()]
    options = f"--characters A --font-size 30 -o {tmp_path / 'a.sieve'}"
    assert command(f"build {path} {options}")[0] == 0
    with pytest.raises(ss.ShapeError, match="from_font"):
        ss.Model.build(path)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(ss.ShapeError, match="cannot read the font"):
        ss.from_font(path, "A", 30)


def test_woff2_without_brotli_says_what_to_install(tmp_path, monkeypatch):
    path = saved_as(tmp_path, "woff2")
    monkeypatch.setattr(woff2, "haveBrotli", False)
    with pytest.raises(ss.ShapeError, match="pip install brotli"):
        ss.from_font(path, "A", 30)
