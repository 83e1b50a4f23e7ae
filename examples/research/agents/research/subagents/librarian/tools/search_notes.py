idempotent = True
label = "Searching the notes"
icon = "search"

NOTES = [
    "Lu Yu wrote The Classic of Tea in China in the 8th century.",
    "Dutch traders brought tea to Europe in the early 17th century.",
    "The British began to grow tea in Assam in the 1830s.",
    "Sufis in Yemen were drinking coffee by the 15th century.",
    "London's first coffee house opened in 1652.",
]


def search_notes(keyword: str) -> str:
    """Find the notes that mention a keyword.

    Args:
        keyword: One word, such as "tea".
    """
    found = [note for note in NOTES if keyword.strip().lower() in note.lower()]
    return "\n".join(found) or "No note mentions that."
