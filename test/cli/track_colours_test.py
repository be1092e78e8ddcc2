"""Reads values back from the previews of `voxfilt track --show`, by their scales.

usage: track_colours_test.py VOXFILT
"""

from tracking import Image, TrackTest, main, np, texture

SIZE = (220, 160)
PAIR = "ref.nrrd frame.nrrd --radius 6 --grid 8 --preview look.png "
# In the picture's pixels.
MARGIN, ZOOM, PANEL_WIDTH, PANEL_HEIGHT = 10, 5, 1100, 800
BAR = np.s_[38:438, 1130]


def picture() -> np.ndarray:
    return np.array(Image.open("look.png"), int)


def colours_at(table: np.ndarray) -> np.ndarray:
    return picture()[MARGIN + ZOOM * table["y"] + 2, MARGIN + ZOOM * table["x"] + 2]


def coloured() -> np.ndarray:
    """Which pixels of the image are not grey."""
    return np.ptp(picture()[MARGIN:, MARGIN:][:PANEL_HEIGHT, :PANEL_WIDTH], axis=-1) > 0


class Colours(TrackTest):
    def setUp(self) -> None:
        super().setUp()
        self.save("ref.nrrd", texture(SIZE))

    def heights(self, table: np.ndarray) -> np.ndarray:
        """Where the colour of each point lies on the bar, from 0 to 1."""
        distances = abs(colours_at(table)[:, None] - picture()[BAR][::-1]).max(axis=-1)
        self.assertLessEqual(distances.min(axis=1).max(), 2)
        return distances.argmin(axis=1) / 399

    def test_each_choice_shows_its_column(self) -> None:
        def source(place: np.ndarray) -> np.ndarray:
            return (
                place - np.sin(place / (40, 30)) - np.cos(place[..., ::-1] / (25, 35))
            )

        noise = np.random.default_rng(1).normal(size=SIZE[::-1]) * np.linspace(
            0, 2, SIZE[0]
        )
        self.save("frame.nrrd", texture(SIZE, source) + noise)
        table = self.track(PAIR + "--strain")
        for name in "dx dy magnitude exx eyy exy score".split():
            self.track(PAIR + f"--show {name}")
            values = (
                np.hypot(table["dx"], table["dy"])
                if name == "magnitude"
                else table[name]
            )
            heights = self.heights(table)
            within = (heights > 0.01) & (heights < 0.99)
            self.assertGreater(within.mean(), 0.7, name)
            self.assertGreater(
                np.corrcoef(values[within], heights[within])[0, 1], 0.999, name
            )
            # Ticks and their numbers.
            lettered = (picture()[BAR[0], BAR[1] + 16] > 200).all(axis=-1)
            self.assertIn(lettered.sum(), range(3, 9), name)

    def test_outliers_leave_the_scale_to_the_rest(self) -> None:
        frame = texture(SIZE, lambda place: place / (1.001, 1))
        frame[68:92, 100:128] = texture(SIZE, lambda place: place - (3, 0))[
            68:92, 100:128
        ]
        self.save("frame.nrrd", frame)
        table = self.track(PAIR + "--show dx --method quadratic --search 6")
        self.assertGreater(np.nanmax(table["dx"]), 2.5)
        rest = self.heights(table[table["y"] < 50])
        self.assertGreater(np.ptp(rest), 0.3)

    def test_failed_points_do_not_bury_the_image(self) -> None:
        self.save("frame.nrrd", np.random.default_rng(1).normal(size=SIZE[::-1]))
        for flags in ("", "--show dx"):
            table = self.track(PAIR.replace("grid 8", "grid 2") + "--search 3 " + flags)
            self.assertNotIn("ok", table["status"])
            self.assertTrue(0.01 < coloured().mean() < 0.1, coloured().mean())

    def test_colours_fill_the_grid_and_end_at_the_mask(self) -> None:
        self.save("frame.nrrd", texture(SIZE, lambda place: place / 1.01))
        inside = np.hypot(*(np.indices(SIZE).T - (110, 80)).T).T < 50
        Image.fromarray(inside).save("mask.png")
        self.track(PAIR + "--show magnitude --mask mask.png")
        shown = coloured()[2::ZOOM, 2::ZOOM]
        self.assertFalse(shown[~inside].any())
        self.assertGreater(shown[inside].mean(), 0.9)


if __name__ == "__main__":
    main()
