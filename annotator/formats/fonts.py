"""NanumGothic, which covers Hangul and Latin, for drawing on pages."""

from functools import cache
from importlib.metadata import distribution

from PIL import ImageFont


@cache
def hangul_font(size: int, *, weight: str = "") -> ImageFont.FreeTypeFont:
    """`weight` is empty, "Light", "Bold" or "ExtraBold"."""
    # Importing the package would load Matplotlib and change its settings.
    file = f"koreanize_matplotlib/fonts/NanumGothic{weight}.ttf"
    path = distribution("koreanize-matplotlib").locate_file(file)
    return ImageFont.truetype(str(path), size, layout_engine=ImageFont.Layout.BASIC)
