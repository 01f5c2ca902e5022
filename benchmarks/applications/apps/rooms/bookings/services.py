import logging
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from bookings import emails
from bookings.models import Booking, Room, Status, Wallet

logger = logging.getLogger(__name__)


class BookingError(Exception):
    pass


def quote(room: Room, start: datetime, end: datetime) -> Decimal:
    minutes = int((end - start).total_seconds()) // 60
    price = room.hourly_rate * minutes / 60
    if timezone.localtime(start).weekday() >= 5:
        price = price * Decimal("0.75")
    return price.quantize(Decimal("0.01"), rounding=ROUND_HALF_UP)


def create_booking(user, room, title, start, end):
    price = quote(room, start, end)
    with transaction.atomic():
        paid = Wallet.objects.filter(user=user, credit__gte=price).update(
            credit=F("credit") - price
        )
        if not paid:
            raise BookingError("Not enough credit.")
        if room.bookings.active().overlapping(start, end).count() > 0:
            raise BookingError("The room is taken.")
        booking = Booking(user=user, room=room, title=title, start=start, end=end, price=price)
        # The office approves events in the large rooms.
        if room.capacity > 20:
            booking.status = Status.PENDING
        booking.save()
        transaction.on_commit(lambda: emails.notify(booking, "Booking received"))
    return booking


@transaction.atomic
def cancel_booking(booking: Booking) -> Decimal:
    """Cancel, and return the refund: everything with a day's notice, otherwise half."""
    if booking.status == Status.CANCELLED:
        return Decimal("0")
    notice = booking.start - timezone.now()
    if notice >= timedelta(hours=24):
        refund = booking.price
    elif notice > timedelta(0):
        refund = booking.price / 2
    else:
        refund = Decimal("0")
    booking.status = Status.CANCELLED
    booking.save(update_fields=["status"])
    Wallet.objects.filter(user=booking.user).update(credit=F("credit") + refund)
    return refund


def send_reminders(now=None):
    now = now or timezone.now()
    due = Booking.objects.filter(
        status=Status.CONFIRMED,
        reminded_at__isnull=True,
        start__gte=now,
        start__lte=now + timedelta(hours=2),
    )
    sent = 0
    for booking in due:
        try:
            emails.notify(booking, "Starting soon")
        except OSError:
            logger.warning("Could not remind about booking %s", booking.pk)
            continue
        booking.reminded_at = now
        booking.save(update_fields=["reminded_at"])
        sent += 1
    return sent


def revenue_by_room(year, month):
    totals = {}
    for booking in Booking.objects.active().filter(start__year=year, start__month=month):
        if booking.room.name not in totals:
            totals[booking.room.name] = Decimal("0")
        totals[booking.room.name] += booking.price
    return totals
