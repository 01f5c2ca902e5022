from django.core.mail import send_mail
from django.utils import timezone


def notify(booking, subject: str) -> None:
    if not booking.user.email:
        return
    start = timezone.localtime(booking.start)
    body = "{} in {}, {}".format(booking.title, booking.room, start.strftime("%d.%m.%Y %H:%M"))
    send_mail(subject, body, "rooms@example.com", [booking.user.email])
