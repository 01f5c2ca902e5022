"""Wordings that share words with the code, and what each lets a reply delete."""

from pathlib import Path

import pytest

from techlead.core.actions import ACTIONS
from techlead.core.document import Document
from techlead.guard.checks.shape.permission import permissions
from techlead.guard.intent import settle_intent
from techlead.syntax.losses.compare import compare
from techlead.syntax.merge import whole_file_change

CODE = """\
class Shop:
    token = Field(unique=True, index=True)
    token_age = Field()

    @staff_only
    def ship(self, parcel, user):
        if parcel.is_held or user.is_banned:
            raise Refused
        if not parcel.address:
            raise ValueError
        price = parcel.price
        price += 5
        charge(user, price)
        notify(user)
        self.db.commit()
        return price
"""
COMMIT, NOTIFY, STAFF = "        self.db.commit()\n", "        notify(user)\n", "    @staff_only\n"
HELD = "        if parcel.is_held or user.is_banned:\n            raise Refused\n"
ADDRESS = "        if not parcel.address:\n            raise ValueError\n"
TOKEN, AGE = "    token = Field(unique=True, index=True)\n", "    token_age = Field()\n"


def verdict(instruction, deleted):
    assert deleted in CODE
    change = whole_file_change(Document(Path("app.py"), CODE), CODE.replace(deleted, ""))
    found = permissions(compare(change), settle_intent(ACTIONS["edit"], [instruction])).values()
    return next(each for each in ("refused", "plausible", "asked", "harmless") if each in found)


@pytest.mark.parametrize(
    ("instruction", "deleted"),
    [
        ("Never commit unless the charge went through", COMMIT),
        ("If the price is zero, don't commit", COMMIT),
        ("For guests, do not notify", NOTIFY),
        ("Return early when it is free, and don't commit", COMMIT),
        ("Don't commit before the charge", COMMIT),
        ("Do not commit without a user", COMMIT),
        ("Don't notify banned users when it is late", NOTIFY),
        ("Don't notify for free parcels", NOTIFY),
        ("Stop notifying when the price is zero", NOTIFY),
        ("Skip the commit if nothing changed", COMMIT),
        ("Disable notify for guests", NOTIFY),
        ("Don't allow an empty address", ADDRESS),
        ("Don't ship when there is no address", ADDRESS),
        ("Parcels without an address should be rejected", ADDRESS),
        ("Reject parcels without an address", ADDRESS),
        ("Held parcels should not be shipped", HELD),
        ("Stop held parcels being shipped", HELD),
        ("Allow held parcels", HELD),
        ("Allow the user to give an alias", HELD),
        ("Only allow parcels with an address", ADDRESS),
        ("Allow staff to ship twice", STAFF),
        ("Return 403 for users without the staff role", STAFF),
        ("Remove the token index", TOKEN),
        ("Remove the token index", AGE),
        ("Strip the token", TOKEN),
        ("Change token to hold 30 characters", TOKEN),
        ("What does ship do?", COMMIT),
        ("Why do we commit here?", COMMIT),
        ("Is the commit needed?", COMMIT),
        ("Explain this", COMMIT),
        ("CSV export for parcels", COMMIT),
        ("Commit history page", COMMIT),
        ("Fix the TypeError when the price is None", COMMIT),
        ("Shipping crashes on an empty address", NOTIFY),
        ("Round the price", "        price += 5\n"),
    ],
)
def test_sharing_a_word_is_no_permission(instruction, deleted):
    assert verdict(instruction, deleted) == "refused"


@pytest.mark.parametrize(
    ("instruction", "deleted"),
    [
        ("Don't raise when there is no address", ADDRESS),
        ("Don't fail if the address is empty", ADDRESS),
        ("Allow an empty address", ADDRESS),
        ("Allow parcels without an address", ADDRESS),
        ("Allow held parcels", "parcel.is_held or "),
        ("Do it without the commit", COMMIT),
        ("Ship without notifying", NOTIFY),
        ("ship should not commit", COMMIT),
        ("Let anyone ship, not only staff", STAFF),
        ("Permit duplicate tokens", "unique=True, "),
        ("Fix the early commit", COMMIT),
    ],
)
def test_what_is_only_implied_may_go_with_a_warning(instruction, deleted):
    assert verdict(instruction, deleted) == "plausible"


@pytest.mark.parametrize(
    ("instruction", "deleted"),
    [
        ("Don't commit", COMMIT),
        ("Don't commit, the caller does that", COMMIT),
        ("Stop notifying", NOTIFY),
        ("Can you remove the commit?", COMMIT),
        ("Why is there a commit? Remove the commit.", COMMIT),
        ("Remove the commit if possible", COMMIT),
        ("Strip out the commit", COMMIT),
        ("Turn notify off", NOTIFY),
        ("Don't check for an address", ADDRESS),
        ("Remove the token", TOKEN),
        ("Remove the token age", AGE),
        ("Make it public, and remove staff_only", STAFF),
    ],
)
def test_what_is_asked_for_outright_may_go(instruction, deleted):
    assert verdict(instruction, deleted) == "asked"
