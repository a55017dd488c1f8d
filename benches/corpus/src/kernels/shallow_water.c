#define GRAVITY 9.81f

typedef struct {
    float h, through, along;
} Water;

HELPER Water water(float h, float through, float along) {
    Water w = {h, through, along};
    return w;
}

HELPER Water plus(Water a, Water b) { return water(a.h + b.h, a.through + b.through, a.along + b.along); }
HELPER Water minus(Water a, Water b) { return water(a.h - b.h, a.through - b.through, a.along - b.along); }
HELPER Water times(Water a, float f) { return water(a.h * f, a.through * f, a.along * f); }
HELPER Water turn(Water a) { return water(a.h, a.along, a.through); }
HELPER Water reflected(Water a) { return water(a.h, -a.through, a.along); }

HELPER Water flux(Water a, float speed) {
    return water(a.through, a.through * speed + 0.5f * GRAVITY * a.h * a.h, a.along * speed);
}

HELPER Water hll(Water left, Water right) {
    float ul = left.through / left.h, ur = right.through / right.h;
    float cl = sqrt(GRAVITY * left.h), cr = sqrt(GRAVITY * right.h);
    float slow = fmin(ul - cl, ur - cr), fast = fmax(ul + cl, ur + cr);
    if (slow >= 0.0f) return flux(left, ul);
    if (fast <= 0.0f) return flux(right, ur);
    Water mixed = minus(times(flux(left, ul), fast), times(flux(right, ur), slow));
    return times(plus(mixed, times(minus(right, left), slow * fast)), 1.0f / (fast - slow));
}

KERNEL_OF(32, 8) shallow_water(OUT(Water) next, IN(Water) cells, uint columns, uint rows, float dt) {
    int x = global_x, y = global_y, width = columns, height = rows, i = y * width + x;
    if (x >= width || y >= height) return;
    Water here = cells[i], turned = turn(here);
    Water west = x > 0 ? cells[i - 1] : reflected(here);
    Water east = x + 1 < width ? cells[i + 1] : reflected(here);
    Water south = y > 0 ? turn(cells[i - width]) : reflected(turned);
    Water north = y + 1 < height ? turn(cells[i + width]) : reflected(turned);
    Water across = minus(hll(here, east), hll(west, here));
    Water up = minus(hll(turned, north), hll(south, turned));
    next[i] = minus(here, times(plus(across, turn(up)), dt));
}
