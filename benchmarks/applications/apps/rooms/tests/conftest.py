from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from bookings import services
from bookings.models import Room, Wallet


@pytest.fixture
def user(django_user_model):
    user = django_user_model.objects.create(username="ada", email="ada@example.com")
    Wallet.objects.create(user=user, credit=Decimal("500"))
    return user


@pytest.fixture
def room(db):
    return Room.objects.create(name="Attic", capacity=6, hourly_rate=Decimal("20"))


@pytest.fixture
def monday():
    """Ten in the morning, a week or two from now."""
    now = timezone.localtime().replace(hour=10, minute=0, second=0, microsecond=0)
    return now + timedelta(days=14 - now.weekday())


@pytest.fixture
def booking(user, room, monday):
    return services.create_booking(user, room, "Planning", monday, monday + timedelta(hours=2))
