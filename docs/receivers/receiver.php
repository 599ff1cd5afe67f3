<?php
// A webhook receiver for PHP 8, with no dependencies.
// WEBHOOK_SECRET=whsec_... WEBHOOK_PROFILE=standard php -S 127.0.0.1:3000 receiver.php

const TOLERANCE_SECONDS = 300;
const PREFIXES = ['standard' => 'WEBHOOK', 'loja' => 'X_HUSKPAY', 'qorvie' => 'QORVIEPAY'];

/** $body is the request's own bytes, and $server is $_SERVER. */
function verify(string $profile, string $secret, array $server, string $body): bool
{
    $header = fn (string $name): string => $server['HTTP_' . PREFIXES[$profile] . "_$name"] ?? '';
    $standard = $profile === 'standard';
    $parts = explode($standard ? ' ' : ',', $header('SIGNATURE'));
    $timestamp = $standard ? $header('TIMESTAMP') : substr(current(preg_grep('/^t=/', $parts)) ?: '', 2);
    if (!ctype_digit($timestamp) || abs(time() - (int) $timestamp) > TOLERANCE_SECONDS) {
        return false;
    }

    if ($standard) {
        $key = base64_decode(preg_replace('/^whsec_/', '', $secret));
        $expected = 'v1,' . base64_encode(hash_hmac('sha256', "{$header('ID')}.$timestamp.$body", $key, true));
    } else {
        $expected = 'v1=' . hash_hmac('sha256', "$timestamp.$body", $secret);
    }
    // During a rotation there are several signatures. Any one of them will do.
    return array_filter($parts, fn (string $part): bool => hash_equals($expected, $part)) !== [];
}

$secret = getenv('WEBHOOK_SECRET');
$profile = getenv('WEBHOOK_PROFILE') ?: 'standard';
if (!$secret || !isset(PREFIXES[$profile])) {
    throw new RuntimeException('Set WEBHOOK_SECRET, and a known WEBHOOK_PROFILE.');
}

$body = file_get_contents('php://input');
if (!verify($profile, $secret, $_SERVER, $body)) {
    http_response_code(401);
    exit;
}
$event = json_decode($body, true, flags: JSON_BIGINT_AS_STRING);
// Store the event under its id here, ignoring an id that you already have. Do the work later.
error_log("verified {$event['id']}");
http_response_code(204);
