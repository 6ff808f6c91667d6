/* Draws a figure as PNG, with libgd. */
#include <gd.h>
#include <gdfontmb.h>
#include <gdfonts.h>
#include <iconv.h>
#include <sys/param.h>

#include "figure.h"

enum {
    WHITE = 0xFFFFFF,
    BLACK = 0,
    MISSING = 0xC8C8C8,
    CURVE = 0x1F4E9C,
    SPREAD = 0xB9CCEC,

    TICK = 4,
    GAP = 8,
    BAR_WIDTH = 14,
};

/* Pixels count down from the top. */
struct frame {
    gdImagePtr image;
    int left;
    int top;
    int width;
    int height;
};

static double fraction_of(const struct figure *figure, double value)
{
    return fmin(fmax((value - figure->low) / (figure->high - figure->low), 0), 1);
}

static int pixel_across(const struct frame *frame, double place)
{
    return frame->left + MIN((int)(place * frame->width), frame->width - 1);
}

static int pixel_up(const struct frame *frame, double place)
{
    return frame->top + frame->height - 1 - MIN((int)(place * frame->height), frame->height - 1);
}

/* The cubehelix of D. A. Green (2011), whose brightness rises steadily, less its black and white ends. */
static int colour_of(double fraction)
{
    static const double weights[3][2] = {{-0.14861, 1.78277}, {-0.29227, -0.90649}, {1.97294, 0}};
    double grey = 0.05 + 0.85 * fraction;
    double angle = 2 * M_PI * (0.3 / 3 - 0.8 * grey + 0.75);
    double amplitude = 1.6 * grey * (1 - grey) / 2;
    int colour = 0;

    for (size_t i = 0; i < SHORE_COUNT(weights); i++) {
        double level = grey + amplitude * (weights[i][0] * cos(angle) + weights[i][1] * sin(angle));
        colour = colour << 8 | (int)lround(255 * fmin(fmax(level, 0), 1));
    }
    return colour;
}

/* libgd's own fonts have the letters of Latin-2. */
static size_t encode(const char *text, char *letters, size_t room)
{
    iconv_t converter = iconv_open("ISO-8859-2//TRANSLIT", "UTF-8");
    char *end = letters;

    if ((intptr_t)converter != -1) {
        iconv(converter, (char **)&text, &(size_t){strlen(text)}, &end, &(size_t){room - 1});
        iconv_close(converter);
    }
    *end = '\0';
    return (size_t)(end - letters);
}

/* `share` of the text's length lies before the point. Its middle line goes through it. */
static void write_text(gdImagePtr image, gdFontPtr font, gdPoint at, double share, bool upright, const char *text)
{
    char letters[sizeof(struct figure){0}.title];
    int before = (int)(share * (double)encode(text, letters, sizeof letters) * font->w);

    if (upright)
        gdImageStringUp(image, font, at.x - font->h / 2, at.y + before, (unsigned char *)letters, BLACK);
    else
        gdImageString(image, font, MAX(at.x - before, 0), at.y - font->h / 2, (unsigned char *)letters, BLACK);
}

static void write_number(gdImagePtr image, gdPoint at, double share, double value)
{
    char text[32];

    snprintf(text, sizeof text, fabs(value) >= 1e5 && fabs(value) < 1e11 ? "%.0f" : "%.6g", value);
    write_text(image, gdFontGetSmall(), at, share, false, text);
}

static void draw_across(const struct frame *frame, const struct scale *scale)
{
    int bottom = frame->top + frame->height;

    for (size_t i = 0; i < scale->count; i++) {
        int x = pixel_across(frame, scale->ticks[i].place);
        gdImageLine(frame->image, x, bottom, x, bottom + TICK, BLACK);
        write_number(frame->image, (gdPoint){x, bottom + 2 * GAP}, 0.5, scale->ticks[i].value);
    }
    write_text(frame->image, gdFontGetSmall(),
               (gdPoint){frame->left + frame->width / 2, bottom + MARGIN_BOTTOM - 2 * GAP}, 0.5, false, scale->label);
}

static void draw_up(const struct frame *frame, const struct scale *scale, bool on_right)
{
    int edge = on_right ? frame->left + frame->width : frame->left - 1;
    int outwards = on_right ? 1 : -1;

    gdImageRectangle(frame->image, frame->left - 1, frame->top - 1, frame->left + frame->width,
                     frame->top + frame->height, BLACK);
    for (size_t i = 0; i < scale->count; i++) {
        int y = pixel_up(frame, scale->ticks[i].place);
        gdImageLine(frame->image, edge, y, edge + outwards * TICK, y, BLACK);
        write_number(frame->image, (gdPoint){edge + outwards * GAP, y}, !on_right, scale->ticks[i].value);
    }
    gdPoint middle = {on_right ? gdImageSX(frame->image) - GAP - 2 : GAP + 2, frame->top + frame->height / 2};
    write_text(frame->image, gdFontGetSmall(), middle, 0.5, true, scale->label);
}

static void draw_image(const struct frame *frame, const struct figure *figure)
{
    const struct frame bar = {frame->image, frame->left + frame->width + GAP, frame->top, BAR_WIDTH, frame->height};

    for (int up = 0; up < frame->height; up++) {
        const struct bin *line = figure->bins + (size_t)up * figure->lines / (size_t)frame->height * figure->columns;
        int y = frame->top + frame->height - 1 - up;
        for (int x = 0; x < frame->width; x++) {
            const struct bin *bin = line + (size_t)x * figure->columns / (size_t)frame->width;
            gdImageSetPixel(frame->image, frame->left + x, y,
                            bin->count ? colour_of(fraction_of(figure, bin_mean(bin))) : MISSING);
        }
        gdImageLine(bar.image, bar.left, y, bar.left + bar.width - 1, y, colour_of((up + 0.5) / bar.height));
    }
    draw_up(frame, &figure->up, false);
    draw_up(&bar, &figure->values, true);
}

static gdPoint point_of(const struct frame *frame, const struct figure *figure, size_t column, double value)
{
    return (gdPoint){pixel_across(frame, ((double)column + 0.5) / (double)figure->columns),
                     pixel_up(frame, fraction_of(figure, value))};
}

/* The curve joins the means, before a band from the least to the most. A missing value breaks both. */
static void draw_series(const struct frame *frame, const struct figure *figure)
{
    const struct bin *bins = figure->bins;

    for (size_t i = 0; i < figure->columns; i++) {
        size_t next = i + 1 < figure->columns && bins[i + 1].count ? i + 1 : i;
        gdPoint band[] = {point_of(frame, figure, i, bins[i].least), point_of(frame, figure, i, bins[i].most),
                          point_of(frame, figure, next, bins[next].most),
                          point_of(frame, figure, next, bins[next].least)};
        if (bins[i].count)
            gdImageFilledPolygon(frame->image, band, SHORE_COUNT(band), SPREAD);
    }
    for (size_t i = 0; i < figure->columns; i++) {
        size_t next = i + 1 < figure->columns && bins[i + 1].count ? i + 1 : i;
        if (!bins[i].count)
            continue;
        gdPoint from = point_of(frame, figure, i, bin_mean(&bins[i]));
        gdPoint to = point_of(frame, figure, next, bin_mean(&bins[next]));
        gdImageLine(frame->image, from.x, from.y, to.x, to.y, CURVE);
        if (next == i && (i == 0 || !bins[i - 1].count))
            gdImageFilledRectangle(frame->image, from.x - 1, from.y - 1, from.x + 1, from.y + 1, CURVE);
    }
    draw_up(frame, &figure->values, false);
}

static void *draw(const struct figure *figure, size_t *size)
{
    gdImagePtr image =
        gdImageCreateTrueColor(MARGIN_LEFT + figure->width + MARGIN_RIGHT, MARGIN_TOP + figure->height + MARGIN_BOTTOM);
    const struct frame frame = {image, MARGIN_LEFT, MARGIN_TOP, figure->width, figure->height};
    int length = 0;

    if (!image)
        return NULL;
    gdImageFilledRectangle(image, 0, 0, gdImageSX(image), gdImageSY(image), WHITE);
    (figure->is_series ? draw_series : draw_image)(&frame, figure);
    draw_across(&frame, &figure->across);
    write_text(image, gdFontGetMediumBold(), (gdPoint){frame.left + frame.width / 2, MARGIN_TOP / 2}, 0.5, false,
               figure->title);

    void *file = gdImagePngPtr(image, &length);
    gdImageDestroy(image);
    *size = (size_t)length;
    return file;
}

SHORE_EXPORT const shore_drawing shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(drawing, "png")},
    .draw = draw,
};
