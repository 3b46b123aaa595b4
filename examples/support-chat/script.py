"""Stands in for a language model, with a few fixed answers. A real model goes in `answer`."""

import re
import time

ANSWERS = {
    "order|deliver|ship|parcel": (
        "Orders leave our warehouse within one working day, and most arrive two or three days later. When yours is "
        "on its way, we email you a tracking link. If that link has not moved for five days, the parcel may be lost, "
        "and we will send another at no cost. I cannot look up your own order, but a person can."
    ),
    "return|refund": (
        "You can return anything within 30 days, as long as it is unused. Pack it in its box, stick on the label "
        "that came with it, and leave it at any post office. We refund the card that you paid with on the day that "
        "the parcel reaches us, and your bank may take up to five more days to show it."
    ),
}


def answer(turns):
    """Yields the answer piece by piece, each of 1 to 2,000 characters. It is closed early if the visitor stops it.
    If it raises an error, the visitor is put in line for a person.

    `turns` is the chat so far, as [{"speaker": "visitor" or "model", "text": ...}], with the question last.
    """
    question = turns[-1]["text"]
    text = next(
        (text for topic, text in ANSWERS.items() if re.search(topic, question, re.IGNORECASE)),
        f"I am only a script, and have no answer to “{question[:200]}”. Try me on orders or returns, or ask for a person.",
    )
    for word in re.findall(r"\S+\s*", text):
        time.sleep(0.05)
        yield word
