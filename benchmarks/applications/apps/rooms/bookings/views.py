import csv

from django.contrib.auth.decorators import login_required
from django.contrib.auth.mixins import PermissionRequiredMixin
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.views import View
from django.views.decorators.http import require_POST

from bookings import services
from bookings.forms import BookingForm
from bookings.models import Booking, Room


def room_list(request):
    rooms = Room.objects.filter(is_active=True).order_by("name")
    seats = request.GET.get("seats", "")
    if seats.isdecimal():
        rooms = rooms.filter(capacity__gte=int(seats))
    results = []
    for room in rooms:
        results.append({"id": room.pk, "name": room.name, "capacity": room.capacity})
    return JsonResponse({"rooms": results})


@login_required
@require_POST
def book(request, room_id):
    room = get_object_or_404(Room, pk=room_id, is_active=True)
    form = BookingForm(request.POST)
    if not form.is_valid():
        return JsonResponse({"errors": form.errors}, status=400)
    try:
        booking = services.create_booking(request.user, room, **form.cleaned_data)
    except services.BookingError as error:
        return JsonResponse({"error": str(error)}, status=409)
    return JsonResponse({"id": booking.pk, "price": booking.price}, status=201)


@login_required
@require_POST
def cancel(request, booking_id):
    booking = get_object_or_404(Booking, pk=booking_id)
    if not booking.can_be_changed_by(request.user):
        raise PermissionDenied
    return JsonResponse({"refund": services.cancel_booking(booking)})


class ExportView(PermissionRequiredMixin, View):
    permission_required = "bookings.view_booking"

    def get(self, request):
        response = HttpResponse(content_type="text/csv")
        response["Content-Disposition"] = 'attachment; filename="bookings.csv"'
        writer = csv.writer(response)
        writer.writerow(["room", "title", "start", "price"])
        for booking in Booking.objects.active().select_related("room"):
            writer.writerow([booking.room.name, booking.title, booking.start, booking.price])
        return response
