from datetime import timedelta


def test_room_list(client, room):
    assert [row["name"] for row in client.get("/rooms/").json()["rooms"]] == ["Attic"]
    assert client.get("/rooms/?seats=10").json() == {"rooms": []}


def test_booking_needs_a_login(client, room):
    assert client.post(f"/rooms/{room.pk}/book/").status_code == 302


def test_book(client, user, room, monday):
    client.force_login(user)
    data = {"title": "Demo", "start": monday, "end": monday + timedelta(minutes=90)}
    response = client.post(f"/rooms/{room.pk}/book/", data)
    assert response.status_code == 201
    assert response.json()["price"] == "30.00"


def test_cancel(client, user, booking):
    client.force_login(user)
    assert client.post(f"/bookings/{booking.pk}/cancel/").json() == {"refund": "40.00"}


def test_export(client, django_user_model, booking):
    assert client.get("/bookings/export/").status_code == 302
    client.force_login(django_user_model.objects.create(username="office", is_superuser=True))
    assert b"Attic,Planning" in client.get("/bookings/export/").content
