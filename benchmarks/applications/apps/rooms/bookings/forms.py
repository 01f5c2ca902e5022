from django import forms
from django.utils import timezone


class BookingForm(forms.Form):
    title = forms.CharField(max_length=120)
    start = forms.DateTimeField()
    end = forms.DateTimeField()

    def clean_start(self):
        start = self.cleaned_data["start"]
        if start < timezone.now():
            raise forms.ValidationError("That time has passed.")
        return start

    def clean(self):
        data = super().clean()
        start, end = data.get("start"), data.get("end")
        if start and end and end <= start:
            raise forms.ValidationError("The end must be after the start.")
        return data
