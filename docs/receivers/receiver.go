// A webhook receiver for Go 1.19 or later, with no dependencies.
// WEBHOOK_SECRET=whsec_... WEBHOOK_PROFILE=standard PORT=3000 go run receiver.go
package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"io"
	"log"
	"math"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"
)

const toleranceSeconds = 300

var prefixes = map[string]string{"standard": "webhook", "loja": "X-Huskpay", "qorvie": "QorviePay"}

func sign(key []byte, preamble string, body []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(preamble))
	mac.Write(body)
	return mac.Sum(nil)
}

// verify takes the request's own bytes as body.
func verify(profile, secret string, headers http.Header, body []byte) bool {
	header := func(name string) string { return headers.Get(prefixes[profile] + "-" + name) }
	var parts []string
	var timestamp, expected string
	if profile == "standard" {
		key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(secret, "whsec_"), "="))
		if err != nil {
			return false
		}
		parts, timestamp = strings.Split(header("signature"), " "), header("timestamp")
		expected = "v1," + base64.StdEncoding.EncodeToString(sign(key, header("id")+"."+timestamp+".", body))
	} else {
		parts = strings.Split(header("signature"), ",")
		for _, part := range parts {
			if strings.HasPrefix(part, "t=") {
				timestamp = part[2:]
			}
		}
		expected = "v1=" + hex.EncodeToString(sign([]byte(secret), timestamp+".", body))
	}

	seconds, err := strconv.ParseUint(timestamp, 10, 40)
	if err != nil || math.Abs(float64(time.Now().Unix())-float64(seconds)) > toleranceSeconds {
		return false
	}
	// During a rotation there are several signatures. Any one of them will do.
	for _, part := range parts {
		if hmac.Equal([]byte(part), []byte(expected)) {
			return true
		}
	}
	return false
}

func env(name, fallback string) string {
	if value := os.Getenv(name); value != "" {
		return value
	}
	return fallback
}

func main() {
	secret, profile := env("WEBHOOK_SECRET", ""), env("WEBHOOK_PROFILE", "standard")
	if secret == "" || prefixes[profile] == "" {
		log.Fatal("Set WEBHOOK_SECRET, and a known WEBHOOK_PROFILE.")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+env("PORT", "3000"))
	if err != nil {
		log.Fatal(err)
	}
	log.Print("listening")
	log.Fatal(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
		var event struct{ ID string }
		if err != nil || !verify(profile, secret, r.Header, body) || json.Unmarshal(body, &event) != nil {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		// Store the event under its id here, ignoring an id that you already have. Do the work later.
		log.Print("verified ", event.ID)
		w.WriteHeader(http.StatusNoContent)
	})))
}
