from django.urls import path

from bookings import views

urlpatterns = [
    path("rooms/", views.room_list),
    path("rooms/<int:room_id>/book/", views.book),
    path("bookings/<int:booking_id>/cancel/", views.cancel),
    path("bookings/export/", views.ExportView.as_view()),
]
