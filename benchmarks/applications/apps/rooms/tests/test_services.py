from datetime import timedelta
from decimal import Decimal

import pytest

from bookings import services
from bookings.models import Status, Wallet

HOUR = timedelta(hours=1)


def test_weekends_are_cheaper(room, monday):
    saturday = monday + timedelta(days=5)
    assert services.quote(room, monday, monday + HOUR) == Decimal("20.00")
    assert services.quote(room, saturday, saturday + HOUR) == Decimal("15.00")


def test_booking_is_paid_from_the_wallet(booking, user):
    assert Wallet.objects.get(user=user).credit == Decimal("460")


def test_double_booking(booking, user, room, monday):
    with pytest.raises(services.BookingError):
        services.create_booking(user, room, "Retro", monday + HOUR, monday + 3 * HOUR)


def test_early_cancellation_is_refunded(booking, user):
    assert services.cancel_booking(booking) == Decimal("40")
    booking.refresh_from_db()
    assert booking.status == Status.CANCELLED
    assert Wallet.objects.get(user=user).credit == Decimal("500")


def test_reminder_is_sent_once(booking, monday, mailoutbox):
    assert services.send_reminders(monday - HOUR) == 1
    assert services.send_reminders(monday - HOUR) == 0
    assert mailoutbox[-1].to == ["ada@example.com"]


def test_revenue(booking, monday):
    assert services.revenue_by_room(monday.year, monday.month) == {"Attic": Decimal("40")}
