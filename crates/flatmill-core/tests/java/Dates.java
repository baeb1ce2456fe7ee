// The oracle for java_dates.rs. Each line that it prints is tab-separated, and starts with the name of its table.

import java.io.*;
import java.nio.charset.StandardCharsets;
import java.text.*;
import java.time.*;
import java.time.format.*;
import java.time.temporal.ChronoUnit;
import java.util.*;

public class Dates {
    static final String[] LOCALES = {
        "en-US", "en-GB", "en-AU", "en-CA", "de-DE", "de-AT", "de-CH", "fr-FR", "fr-CA", "es-ES", "es-MX", "it-IT",
        "nl-NL", "pt-BR", "pt-PT", "cs-CZ", "pl-PL", "ru-RU", "sv-SE", "ja-JP",
    };
    static final String[] DATES = {
        "yyyyMMdd", "ddMMyyyy", "yyMMdd", "yyyy-MM-dd", "d/M/y", "M/d/yy", "Mddyyyy", "yyyyDDD", "yy-D", "yyyy'年'M'月'd'日'",
        "d MMM yyyy", "dd.MMM.yyyy", "MMMM d, ''yy", "EEE, d MMMM yyyy", "EEEE dd-MMM-yyyy",
    };
    static final String[] TIMES = {
        "HHmm", "Hmm", "HHmmssSS", "H:m:s", "HH:mm:ss.S", "HH:mm:ss,SSSSSSSSS", "h:mm a", "a hhmmss", "HH 'o''clock'",
        "HH:mmXXX",
    };
    static final String[] DATETIMES = {
        "yyyyMMddHHmmss", "yyyyMMddHHmmssSSS", "yyyy-MM-dd-HH.mm.ss.SSSSSS", "M/d/yyyy h:mm:ss a",
        "yyyy-MM-dd'T'HH:mm:ssX", "yyyyMMddHHmmXX", "yyyy-MM-dd HH:mm:ss.SSSXXX", "EEE, dd MMM yyyy HH:mm:ss Z",
    };
    static final PrintStream OUT =
        new PrintStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out)), false, StandardCharsets.UTF_8);
    static final Random RANDOM = new Random();

    public static void main(String[] args) {
        RANDOM.setSeed(Long.parseLong(args[0]));
        for (String pattern : DATES) instants("date", pattern);
        for (String pattern : TIMES) instants("time", pattern);
        for (String pattern : DATETIMES) instants("datetime", pattern);
        rollOver();
        months();
        OUT.flush();
    }

    static void row(Object... cells) {
        OUT.println(String.join("\t", Arrays.stream(cells).map(String::valueOf).toList()));
    }

    static void instants(String kind, String pattern) {
        boolean named = pattern.matches(".*(MMM|E|a).*"), zoned = pattern.matches(".*[XZ].*");
        for (String locale : named ? LOCALES : new String[] {"en-US"}) {
            DateTimeFormatter format = DateTimeFormatter.ofPattern(pattern, Locale.forLanguageTag(locale));
            for (int i = 0; i < 96; i++) {
                // The tests read two digits as 2000 to 2099, and Java prints a year under "y" without zeros before it.
                int year = pattern.contains("yyyy") ? 2 + RANDOM.nextInt(9997) : 2001 + RANDOM.nextInt(98);
                LocalDateTime local = LocalDate.of(year, 1 + i % 12, 1).plusDays(RANDOM.nextInt(31))
                    .atTime(i % 24, RANDOM.nextInt(60), RANDOM.nextInt(60), RANDOM.nextInt(1_000_000) * 1000);
                ZoneOffset zone = ZoneOffset.ofTotalSeconds(zoned && i % 8 > 0 ? (RANDOM.nextInt(145) - 72) * 900 : 0);
                String text = format.format(local.atOffset(zone));
                // A date is printed whole. A time may lose digits, so Java reads it back.
                row("read", kind, pattern, locale, text,
                    kind.equals("date") ? local.toLocalDate().toEpochDay() : read(kind, zoned, format, text));
                if (locale.equals("en-US")) {
                    OffsetDateTime utc = local.atOffset(ZoneOffset.UTC);
                    long value = kind.equals("date") ? local.toLocalDate().toEpochDay()
                        : kind.equals("time") ? local.toLocalTime().toNanoOfDay() / 1000 : micros(utc);
                    row("write", kind, pattern, locale, format.format(utc), value);
                }
            }
        }
    }

    static long read(String kind, boolean zoned, DateTimeFormatter format, String text) {
        return switch (kind) {
            case "time" -> (zoned ? OffsetTime.parse(text, format).withOffsetSameInstant(ZoneOffset.UTC).toLocalTime()
                : LocalTime.parse(text, format)).toNanoOfDay() / 1000;
            default -> micros(zoned ? OffsetDateTime.parse(text, format)
                : LocalDateTime.parse(text, format).atOffset(ZoneOffset.UTC));
        };
    }

    static long micros(OffsetDateTime instant) {
        return instant.toEpochSecond() * 1_000_000 + instant.getNano() / 1000;
    }

    static void rollOver() {
        for (int year : new int[] {1900, 2000, 2023, 2024}) {
            for (int day = 0; day < 100; day++) {
                lenient("yyyyDDD", String.format(Locale.ROOT, "%d%03d", year, day * 61 % 1000));
                for (int month = 1; month <= 12; month++) {
                    lenient("yyyyMMdd", String.format(Locale.ROOT, "%d%02d%02d", year, month, day));
                    lenient("d.M.yyyy", day + "." + month + "." + year + " or so");
                }
            }
        }
    }

    static void lenient(String pattern, String text) {
        SimpleDateFormat format = new SimpleDateFormat(pattern, Locale.US);
        format.setTimeZone(TimeZone.getTimeZone("UTC"));
        Instant instant = format.parse(text, new ParsePosition(0)).toInstant();
        row("lenient", "date", pattern, "en-US", text, ChronoUnit.DAYS.between(Instant.EPOCH, instant));
    }

    // Every name of a month, in every locale that Java has.
    static void months() {
        for (Locale locale : Locale.getAvailableLocales()) {
            for (Month month : Month.values()) {
                Set<String> names = new TreeSet<>();
                for (String letters : new String[] {"MMM", "MMMM", "LLL", "LLLL"}) {
                    names.add(DateTimeFormatter.ofPattern(letters, locale).format(month));
                }
                for (String name : names) {
                    long days = LocalDate.of(2024, month, 1).toEpochDay();
                    row("month", "date", "d|MMM|yyyy", locale.toLanguageTag(), "1|" + name + "|2024", days);
                }
            }
        }
    }
}
