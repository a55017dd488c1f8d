KERNEL srad(OUT(float) out, IN(float) image, float speckle, uint width, uint height) {
    int i = global_x, w = width, h = height;
    if (i >= w * h) return;
    int x = i % w, y = i / w;
    float here = image[i];
    float north = image[max(y - 1, 0) * w + x] - here, south = image[min(y + 1, h - 1) * w + x] - here;
    float west = image[y * w + max(x - 1, 0)] - here, east = image[y * w + min(x + 1, w - 1)] - here;
    float slope = (north * north + south * south + west * west + east * east) / (here * here);
    float curve = (north + south + west + east) / here;
    float mean = 1.0f + 0.25f * curve;
    float q = (0.5f * slope - 0.0625f * curve * curve) / (mean * mean);
    float c = 1.0f / (1.0f + (q - speckle) / (speckle * (1.0f + speckle)));
    out[i] = clamp(c, 0.0f, 1.0f);
}
