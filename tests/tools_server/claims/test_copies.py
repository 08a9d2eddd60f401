import pytest

from footnoted_tools.claims.copies import originals, site_of

STORY = (
    "The water board ordered new gates for the Orlen dam on Monday. Two of the four no longer open fully, its "
    "inspectors found. The work will take three years and close the road along the crest. Farmers downstream fear "
    "for their summer water, and have asked for a meeting with the minister."
)
OTHER = (
    "Anglers are pleased with the season at the reservoir. Two of the four no longer open fully, its inspectors found. "
    "Pike have returned in numbers that nobody at the club can remember, and the spring contest is already full."
)


@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("https://www.example.com/a", "example.com"),
        ("http://NEWS.example.co.uk.:8080/a", "example.co.uk"),
        ("https://one.github.io/", "one.github.io"),
        ("http://127.0.0.2:8000/a", "127.0.0.2:8000"),
        ("http://localhost:81/", "localhost:81"),
        ("http://[::1]:81/", "[::1]:81"),
        ("file:///notes/dam.md#top", "file:///notes/dam.md"),
        ("http://[broken", "http://[broken"),
    ],
)
def test_site(url, site):
    assert site_of(url) == site


def test_a_cut_or_dressed_up_story_is_a_copy_and_one_shared_sentence_is_not():
    dressed = f"# Gates to go\n\nBy our wire service. {STORY.replace('Monday', 'Mon.')} Subscribe today."
    assert originals([OTHER, STORY, dressed, STORY[:200], "", ""]) == [0, 1, 1, 1, 4, 5]


def test_copies_without_spaces():
    story = "水务局周一下令更换大坝的闸门。检查人员发现四个闸门中有两个无法完全打开。工程将持续三年。"
    assert originals([story, f"转载：{story}"]) == [0, 0]
