use everthread_core::{
    time::Micros,
    timetable::{Timetable, TimetableError},
};

/// The next ticks after a time, in UTC and to the second.
fn ticks<const N: usize>(cron: &str, zone: &str, after: &str) -> [String; N] {
    let (timetable, mut time) = (Timetable::parse(cron, zone).unwrap(), Micros::from_iso(after).unwrap());
    [(); N].map(|()| {
        time = timetable.next_after(time).unwrap();
        time.iso()[5..19].to_owned()
    })
}

#[test]
fn a_time_of_day_ticks_once_on_the_night_that_lacks_it_and_on_the_night_that_has_it_twice() {
    let nightly = |after| ticks::<3>("30 2 * * *", "Europe/Oslo", after);
    assert_eq!(nightly("2027-03-27T00:00:00Z"), ["03-27T01:30:00", "03-28T01:00:00", "03-29T00:30:00"]);
    assert_eq!(nightly("2027-10-30T00:00:00Z"), ["10-30T00:30:00", "10-31T00:30:00", "11-01T01:30:00"]);
    assert_eq!(nightly("2027-10-31T01:10:00Z")[0], "11-01T01:30:00");
}

#[test]
fn an_interval_keeps_its_pace_through_the_repeated_hour() {
    let expected = ["10-31T00:30:00", "10-31T01:00:00", "10-31T01:30:00", "10-31T02:00:00"];
    assert_eq!(ticks("*/30 * * * *", "Europe/Oslo", "2027-10-31T00:00:00Z"), expected);
}

#[test]
fn six_fields_begin_with_the_seconds_and_a_tick_is_always_later() {
    let expected = ["01-01T00:00:20", "01-01T00:00:40"];
    assert_eq!(ticks(" */20 * * * * * ", " UTC", "2027-01-01T00:00:00.5Z"), expected);
    assert_eq!(ticks("0 0 29 2 *", "UTC", "2029-01-01T00:00:00Z"), ["02-29T00:00:00"]);
    assert_eq!(ticks("0 0 * 2 MON#5", "UTC", "2072-03-01T00:00:00Z"), ["02-29T00:00:00"]);
    let is_fast = |cron| Timetable::parse(cron, "UTC").unwrap().ticks_within_a_minute();
    assert_eq!(["* * * * *", "7 * * * * *", "0,59 0 0 * * *"].map(is_fast), [false, false, true]);
}

#[test]
fn what_cannot_tick_is_refused() {
    let error = |cron: &str, zone| Timetable::parse(cron, zone).and_then(|it| it.next_after(Micros(0))).unwrap_err();
    for cron in
        ["", "* * * *", "61 * * * *", "*/0 * * * *", "0 0 0 1 1 * 2030", "daily", "é * * * *", &"1,".repeat(200)]
    {
        assert!(matches!(error(cron, "UTC"), TimetableError::Cron(_)), "{cron}");
    }
    assert_eq!(
        [error("0 0 31 4 *", "UTC"), error("0 0 30 2 *", "UTC")],
        [TimetableError::Never, TimetableError::Never]
    );
    for zone in ["", "Europe/Olso", "../etc/passwd", "Etc/Unknown"] {
        assert_eq!(error("* * * * *", zone), TimetableError::Zone, "{zone}");
    }
}
