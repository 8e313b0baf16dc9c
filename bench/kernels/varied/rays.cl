#define STACK_DEPTH 32

/* A leaf has a count, and `first` is its first sphere. Otherwise `first` is the left of two children. */
typedef struct {
    float low[3];
    int first;
    float high[3];
    int count;
} Node;

typedef struct {
    float3 origin, direction;
} Ray;

typedef struct {
    float t;
    int sphere;
} Hit;

bool enters(const Ray *ray, float3 inverse, global const Node *node, float limit) {
    float3 a = (vload3(0, node->low) - ray->origin) * inverse, b = (vload3(0, node->high) - ray->origin) * inverse;
    float3 in = fmin(a, b), out = fmax(a, b);
    return fmax(fmax(in.x, in.y), fmax(in.z, 0.0f)) <= fmin(fmin(out.x, out.y), fmin(out.z, limit));
}

void intersect(const Ray *ray, global const float4 *spheres, int index, Hit *hit) {
    float4 sphere = spheres[index];
    float3 to = sphere.xyz - ray->origin;
    float along = dot(to, ray->direction), inside = sphere.w * sphere.w - dot(to, to) + along * along;
    if (inside < 0.0f) return;
    float t = along - sqrt(inside);
    if (t > 1e-4f && t < hit->t) hit->t = t, hit->sphere = index;
}

Hit trace(const Ray *ray, global const Node *nodes, global const float4 *spheres, bool stops_early) {
    Hit hit = {MAXFLOAT, -1};
    float3 inverse = 1.0f / ray->direction;
    int stack[STACK_DEPTH], top = 0;
    stack[top++] = 0;
    while (top > 0) {
        global const Node *node = &nodes[stack[--top]];
        if (!enters(ray, inverse, node, hit.t)) continue;
        if (node->count == 0) {
            stack[top++] = node->first + 1;
            stack[top++] = node->first;
        }
        for (int i = 0; i < node->count; i++) intersect(ray, spheres, node->first + i, &hit);
        if (stops_early && hit.sphere >= 0) break;
    }
    return hit;
}

kernel void render(global const Node *nodes, global const float4 *spheres, global const float4 *colours,
                   global uchar4 *pixels, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    Ray ray = {(float3)(0.5f, 0.5f, -1.0f), normalize((float3)((x + 0.5f) / width - 0.5f, (y + 0.5f) / height - 0.5f, 1.2f))};
    Hit hit = trace(&ray, nodes, spheres, false);
    float4 colour = (float4)(0.4f, 0.6f, 0.9f, 1.0f);
    if (hit.sphere >= 0) {
        float3 point = ray.origin + hit.t * ray.direction, normal = normalize(point - spheres[hit.sphere].xyz);
        Ray shadow = {point + 1e-3f * normal, normalize((float3)(0.3f, 0.5f, -0.8f))};
        float light = fmax(dot(normal, shadow.direction), 0.0f);
        if (light > 0.0f && trace(&shadow, nodes, spheres, true).sphere >= 0) light = 0.0f;
        colour = colours[hit.sphere] * (0.15f + light);
    }
    pixels[y * width + x] = convert_uchar4_sat(colour * 255.0f);
}
